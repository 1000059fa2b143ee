"""Opens recordings with the MCAP reader of Foxglove Studio 1.48, from which Lichtblick was forked.

Lichtblick publishes no package that holds its reader. This is the viewer's own worker, run in Chromium.
"""

import subprocess
import tarfile
import tempfile
from pathlib import Path

from mcap.reader import make_reader
from playwright.sync_api import sync_playwright

from bench.rows import Result
from tolman import Twist
from tolman.recording.format import CHANNELS
from tolman_sim.lab import Lab
from tolman_sim.testbed.programs import BUILD, need

PACKAGES = {"studio": "@foxglove/studio-base@1.48.0", "comlink": "comlink@4.4.1"}
FOLDER = BUILD / "viewer"
RELEASED = Path(__file__).parents[1] / "tests/robot/samples/format-1/000001.mcap"
SITE = "http://localhost"  # each request is answered from FOLDER, with no server
PLOTTED = ("sent.vx", "reading.sonar.0", "pose.0", "status.confidence")

READ = """async (plotted) => {
  const [file] = document.querySelector("input").files;
  const worker = new Worker("/studio/package/assets/4268.2b4fb05837175c0b9e91.js");
  const source = await Comlink.wrap(worker)({ file });
  const { topics, problems } = await source.initialize();
  const cursor = await source.getMessageCursor({ topics: topics.map((topic) => topic.name) });
  const found = { problems: problems.map((each) => each.message), counts: {}, numbers: [] };
  for (let batch; (batch = await cursor.nextBatch(60_000))?.length; ) {
    for (const { problem, msgEvent } of batch) {
      if (problem) found.problems.push(problem.message);
      if (!msgEvent) continue;
      found.counts[msgEvent.topic] = (found.counts[msgEvent.topic] ?? 0) + 1;
      const at = (path) => path.split(".").reduce((value, key) => value?.[key], msgEvent.message);
      found.numbers = plotted.filter((path) => found.numbers.includes(path) || typeof at(path) === "number");
    }
  }
  worker.terminate();
  return found;
}"""


def _install() -> None:
    for name, package in PACKAGES.items():
        if not (FOLDER / name).exists():
            FOLDER.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
                subprocess.run(
                    ["npm", "pack", "--silent", package], cwd=folder, check=True, capture_output=True
                )
                with tarfile.open(next(Path(folder).glob("*.tgz"))) as archive:
                    archive.extractall(f"{folder}/{name}", filter="data")
                Path(folder, name).rename(FOLDER / name)


def _read(paths: list[Path]) -> list[Result]:
    _install()
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=need("chromium")).new_context()
        context.route(
            f"{SITE}/*/**", lambda to: to.fulfill(path=FOLDER / to.request.url.removeprefix(f"{SITE}/"))
        )
        context.route(f"{SITE}/", lambda to: to.fulfill(body="<input type=file>", content_type="text/html"))
        (page := context.new_page()).goto(f"{SITE}/")
        page.add_script_tag(path=FOLDER / "comlink/package/dist/umd/comlink.js")
        found = []
        for path in paths:
            page.set_input_files("input", path)
            found.append(page.evaluate(READ, PLOTTED))
        return found


def recordings(seed: int) -> Result:
    """A file with every channel, the same as a kill leaves it, and one from the first release."""
    with tempfile.TemporaryDirectory() as folder:
        with Lab(Path(folder), seed=seed, settings={"hours": {"zone": "UTC"}}) as lab:
            lab.run(lab.robot.schedule("post", "0 9 * * *", "kitchen"))
            lab.run(lab.robot.go("desk"))
            lab.wait(65)
            lab.battery = 7.0  # which a parked robot records
            lab.wait(15)
            lab.robot.drive(Twist(0.1))
            lab.wait(1)
            whole = min(lab.data.glob("recordings/*"))
            (killed := Path(folder, "killed.mcap")).write_bytes(whole.read_bytes())
        with whole.open("rb") as file:
            summary = make_reader(file).get_summary()
        written = {
            summary.channels[id].topic: n for id, n in summary.statistics.channel_message_counts.items()
        }
        closed, cut, released = _read([whole, killed, RELEASED])
    return {
        "channels": sum(closed["counts"].get(topic, 0) == written.get(topic) for topic in CHANNELS),
        "problems": len(closed["problems"]),
        "plotted": len(closed["numbers"]),
        "cut_short": len(cut["counts"]),
        "released": len(released["counts"]),
        "said": [each["problems"] for each in (closed, cut, released)],
    }
