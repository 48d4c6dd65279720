// Turns a MiniWoB++ page into one seeded episode. Loaded straight after the benchmark's core.js.
(() => {
  const seed = Number(document.currentScript.dataset.seed);
  const page = location.pathname;
  let playing = false;

  // A GET passes a gate that holds writes, and a synchronous one outlives the tab.
  // The header keeps the reward out of logged URLs, and an agent cannot forge it by navigating.
  function report(facts) {
    const request = new XMLHttpRequest();
    request.open("GET", page, false);
    request.setRequestHeader("X-Episode", encodeURIComponent(JSON.stringify(facts)));
    request.send();
    if (JSON.parse(request.responseText).over) finish();
  }

  function finish() {
    playing = false;
    const notice = document.createElement("p");
    notice.id = "episode-over";
    notice.setAttribute("role", "status");
    notice.textContent = "The episode is over.";
    document.body.append(notice);
  }

  function start() {
    Math.seedrandom(seed);
    core.startEpisodeReal();
    clearTimeout(core.EP_TIMER);
    core.clearTimer();
    playing = true;
    // Three tasks wrap the instruction in an object.
    const said = core.getUtterance();
    report({ utterance: said.utterance ?? said });
  }

  // The original would show and log the reward, then offer another episode.
  core.endEpisode = (reward) => {
    if (playing) report({ reward });
  };

  // Some tasks draw random numbers while they load.
  Math.seedrandom(seed);
  // Registered late, so that it follows the task's own `window.onload`.
  addEventListener("DOMContentLoaded", () => addEventListener("load", start));
})();
