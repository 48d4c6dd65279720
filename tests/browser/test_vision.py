import base64
import io

from PIL import Image, ImageChops
from support.scripted import done, score, subgoal

BOARD = """<canvas id=board width=600 height=400></canvas><p id=out>Nothing hit</p><script>
  const pen = board.getContext("2d");
  pen.fillStyle = "#ff0"; pen.fillRect(430, 270, 30, 30);
  board.onclick = ({offsetX, offsetY}) => {
    out.textContent = pen.getImageData(offsetX, offsetY, 1, 1).data[3] ? "Hit" : "Missed";
    fetch("/" + out.textContent);
  }</script>"""


def click_the_yellow_square(call):
    (url,) = [part["image_url"]["url"] for part in call.body["messages"][-1]["content"] if part["type"] == "image_url"]
    picture = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))
    distance = ImageChops.difference(picture, Image.new("RGB", picture.size, "yellow")).convert("L")
    left, top, right, bottom = distance.point(lambda level: level < 5).getbbox()
    step = {"op": "click", "target": None, "value": f"{(left + right) // 2},{(top + bottom) // 2}"}
    return {"candidates": [{"steps": [step], "confidence": 0.9}]}


async def test_a_model_that_reads_the_screenshot_works_a_canvas(agent, llm, site):
    site["/"] = BOARD
    llm.add(subgoal("Hit the square"), ("Candidates", click_the_yellow_square), score(9, done=True), done())
    assert (await agent.run(vision=True)).status == "done"
    assert site.requests("/Hit")
    assert not site.requests("/Missed")
