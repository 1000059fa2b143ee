import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tolman import Twist, orders
from tolman.errors import InputError
from tolman.link import topics
from tolman.link.messages import STOPS, Live, Request, spell_ranges
from tolman.runtime.admission import MAX_REMEMBERED, REMEMBERED, Admission
from tolman.status import Insight

seeded = settings(derandomize=True, deadline=None)


def test_the_three_special_ranges_stay_distinct_in_strict_json():
    ranges = spell_ranges([1.25, math.inf, -math.inf, math.nan])
    payload = topics.LIVE.encode(Live(0.0, ranges, (), Twist(), Insight()))
    assert json.loads(payload, parse_constant=pytest.fail)["sonar"] == [1.25, "inf", "-inf", "nan"]
    assert [str(float(each)) for each in topics.LIVE.decode(payload).sonar] == ["1.25", "inf", "-inf", "nan"]


@pytest.mark.parametrize("name", ["a/b", "#", "", "a+", "$share", "a\n"])
def test_a_name_cannot_reach_into_other_topics(name):
    with pytest.raises(InputError):
        topics.ORDER.of(name)


@seeded
@given(st.text(max_size=80), st.floats(allow_nan=False, allow_infinity=False))
def test_any_name_survives_the_trip(name, expires):
    request = Request(orders.Go(name), "1", "b", expires)
    assert topics.ORDER.decode(topics.ORDER.encode(request)) == request


@pytest.mark.parametrize("topic", topics.TOPICS, ids=lambda topic: topic.leaf)
def test_oversized_and_deeply_nested_payloads_are_refused(topic):
    nested = b"\x81\xa1x" if topic.form == "msgpack" else b'{"x":'
    with pytest.raises(InputError, match="may have"):
        topic.decode(b" " * (topic.limit + 1))
    if topic.form != "text":
        with pytest.raises(InputError):
            topic.decode(nested * (topic.limit // len(nested)))


@seeded
@given(st.sampled_from(["b", "other", ""]), st.floats(allow_nan=True), st.booleans())
def test_only_a_fresh_order_is_admitted_but_every_stop_is(boot, expires, retained):
    for stop in STOPS:
        Admission("b").admit(Request(stop(), "1", boot, expires), retained, 100.0)
    go = Request(orders.Go("door"), "1", boot, expires)
    if boot == "b" and 100 < expires <= 130 and not retained:
        Admission("b").admit(go, retained, 100.0)
    else:
        with pytest.raises(InputError):
            Admission("b").admit(go, retained, 100.0)


def test_a_flood_cannot_push_out_an_id_or_keep_out_a_stop():
    admission = Admission("b")
    requests = [Request(orders.Resume(), str(number), "b", 20.0) for number in range(MAX_REMEMBERED + 1)]
    for request in requests[:-1]:
        admission.admit(request, False, 1.0)
    with pytest.raises(InputError, match="only stops"):
        admission.admit(requests[-1], False, 1.0)
    admission.admit(Request(orders.Estop(), "stop"), False, 1.0)
    assert admission.repeats(requests[0])
    admission.admit(Request(orders.Resume(), "later", "b", REMEMBERED + 5), False, REMEMBERED + 2)
    assert not admission.repeats(requests[0])
