from hypothesis import given
from hypothesis import strategies as st
from lark_channel.ws.pb.pbbp2_pb2 import Frame as Official

from handrail.notify.lark.frames import Frame, Header

NUMBERS = st.integers(0, 2**64 - 1)


def test_a_ping_is_the_sdks():
    assert (
        bytes(Frame(service=7, headers=[Header("type", "ping")])).hex()
        == "08001000180720002a0c0a0474797065120470696e67"
    )


@given(NUMBERS, NUMBERS, st.integers(0, 2**31 - 1), st.dictionaries(st.text(), st.text()), st.binary(min_size=1))
def test_a_frame_is_read_and_echoed_as_protobuf_would(sequence, log, service, headers, payload):
    official = Official(SeqID=sequence, LogID=log, service=service, method=1, payload=payload, LogIDNew="新")
    for key, value in headers.items():
        official.headers.add(key=key, value=value)
    frame = Frame.loads(data := official.SerializeToString())
    assert (frame.service, frame.method, frame.named, frame.payload) == (service, 1, headers, payload)
    assert bytes(frame) == data
