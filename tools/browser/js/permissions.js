// Which permissions the page has asked for. The browser refuses them silently.

const askedPermissions = new Set(); // since the last observation

for (const [owner, method, permission] of [
  [window.Clipboard?.prototype, "read", "clipboard-read"],
  [window.Clipboard?.prototype, "readText", "clipboard-read"],
  [window.Geolocation?.prototype, "getCurrentPosition", "geolocation"],
  [window.Geolocation?.prototype, "watchPosition", "geolocation"],
  [window.Notification, "requestPermission", "notifications"],
]) {
  watchCalls(owner, method, () => askedPermissions.add(permission));
}

watchCalls(window.MediaDevices?.prototype, "getUserMedia", ([wanted]) => {
  if (wanted?.video) askedPermissions.add("camera");
  if (wanted?.audio) askedPermissions.add("microphone");
});

// Writing needs no permission just after a click, so only a refusal counts.
for (const method of ["write", "writeText"]) {
  wrap(window.Clipboard?.prototype, method, (write, target, args) =>
    write.apply(target, args).catch((error) => {
      if (error.name === "NotAllowedError") askedPermissions.add("clipboard-write");
      throw error;
    }),
  );
}

function takePermissions() {
  const asked = [...askedPermissions];
  askedPermissions.clear();
  return asked;
}
