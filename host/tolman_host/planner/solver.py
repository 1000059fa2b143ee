"""The process that plans: questions in on its standard input, replies out, each after its length.

An empty message first says that it is warm.
"""

import logging
import os
import struct
import sys
from typing import BinaryIO

import tolman_host
from tolman.link.messages import Question, Reply
from tolman.link.topics import ANSWER, QUESTION

LENGTH = struct.Struct("<I")


def framed(payload: bytes) -> bytes:
    return LENGTH.pack(len(payload)) + payload


def solve(question: Question) -> bytes:
    try:
        answer = tolman_host.plan(question.situation)
    except Exception as error:
        if not isinstance(error, ValueError):
            logging.exception("the planner failed")
        return ANSWER.encode(Reply(question.id, question.boot, None, str(error) or type(error).__name__))
    return ANSWER.encode(Reply(question.id, question.boot, answer))


def serve(questions: BinaryIO, replies: BinaryIO) -> None:
    tolman_host.warm_up()
    replies.write(framed(b""))
    replies.flush()
    while header := questions.read(LENGTH.size):
        (length,) = LENGTH.unpack(header)
        replies.write(framed(solve(QUESTION.decode(questions.read(length)))))
        replies.flush()


if __name__ == "__main__":
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as pipe:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that a stray print cannot corrupt a reply
        serve(sys.stdin.buffer, pipe)
