"""Using the dashboard: through a browser's page, or by speaking on its socket."""

import asyncio
import contextlib

import aiohttp
from yarl import URL

HOLDS_COLOUR = """([id, colour]) => {
    const canvas = document.getElementById(id);
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.some((_, at) => at % 4 === 0 && colour.every((part, k) => data[at + k] === part));
}"""


async def press(page, name):
    await page.get_by_role("button", name=name, exact=True).click()


async def enter(page, field, text):
    await page.get_by_label(field, exact=True).fill(text)
    await page.keyboard.press("Enter")


async def is_drawn(page, canvas, colour):
    """Waits until the canvas holds some pixel of exactly this colour."""
    async with asyncio.timeout(30):
        while not await page.evaluate(HOLDS_COLOUR, [canvas, list(bytes.fromhex(colour))]):
            await asyncio.sleep(0.1)


class Talker:
    """Does what the page's script does. `shown` is the newest value by robot and kind."""

    def __init__(self, socket):
        self.socket, self.shown, self.outcomes, self.updates = socket, {}, {}, 0

    async def send(self, ask, **fields):
        await self.socket.send_json({"ask": ask, **fields})

    async def until(self, look):
        async with asyncio.timeout(30):
            while not (found := look()):
                update = await self.socket.receive_json()
                self.updates += 1
                self.shown |= {(robot, kind): value for robot, kind, value in update["news"]}
                self.outcomes |= {outcome["id"]: outcome for outcome in update["outcomes"]}
                await self.send("next")
        return found


def socket_of(link):
    return URL(link).with_path("/socket", keep_query=True)


@contextlib.asynccontextmanager
async def talking(link, watch=None):
    async with aiohttp.ClientSession() as session, session.ws_connect(socket_of(link)) as socket:
        talker = Talker(socket)
        await talker.send("watch", robot=watch)
        yield talker
