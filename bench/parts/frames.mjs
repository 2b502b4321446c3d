const pixelsPerSecond = 3600;

/** In the page: keeps the time of each frame. */
function noteFrames() {
  window.frameTimes = [];
  requestAnimationFrame(function note(time) {
    window.frameTimes.push(time);
    requestAnimationFrame(note);
  });
}

/** How smoothly a page draws while the wheel scrolls the list in its middle down and up again. */
export async function framesOf(page, seconds = 4) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const busySeconds = async () =>
    (await session.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value;

  await page.evaluate(noteFrames);
  const before = await busySeconds();
  for (const direction of [-1, 1]) {
    const yDistance = (direction * pixelsPerSecond * seconds) / 2;
    const wheel = { x: 500, y: 500, yDistance, speed: pixelsPerSecond, gestureSourceType: "mouse" };
    await session.send("Input.synthesizeScrollGesture", wheel);
  }
  const busyMs = 1000 * ((await busySeconds()) - before);
  const times = await page.evaluate(() => window.frameTimes);

  const gaps = times.slice(1).map((time, index) => time - times[index]);
  const rate = (1000 * gaps.length) / (times.at(-1) - times[0]);
  return `${rate.toFixed(1)} frames a second, the longest ${Math.round(Math.max(...gaps))} ms; the page works ${(busyMs / gaps.length).toFixed(1)} ms in each`;
}
