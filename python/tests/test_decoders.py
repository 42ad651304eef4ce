"""Decoders with their cache as state, against onnxruntime with the cache passed around."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import omlite
from decoders import HEAD, KEY_HEADS, STATE, WIDTH, WORDS, llama, merged_decoder
from models import floats, reference

BOTH_FORMS = pytest.mark.parametrize("grouped", [False, True], ids=["standard", "grouped"])


class Reference:
    def __init__(self, model, batch=1):
        self.model = model
        names = [port.name for port in model.graph.input if port.name.startswith("past")]
        self.cache = {name: np.zeros((batch, KEY_HEADS, 0, HEAD), np.float32) for name in names}

    def run(self, feed):
        logits, *present = reference(self.model, feed | self.cache)
        self.cache |= {name: array for name, array in zip(self.cache, present, strict=True) if len(array)}
        return logits


def tokens_for(session, count, batch=1):
    before = session.state_length
    known = {
        "input_ids": np.random.default_rng([before, count]).integers(WORDS, size=(batch, count)),
        "attention_mask": np.ones((batch, before + count), np.int64),
        "position_ids": np.tile(np.arange(before, before + count), (batch, 1)),
    }
    return {info.name: known[info.name] for info in session.model.inputs}


def worst_error(model, counts=(7, 1, 1, 5, 1), check=False, **options):
    session = omlite.Session(omlite.compile(model, state=STATE, **options), threads=2, check=check)
    peer, errors = Reference(model), []
    for count in counts:
        feed = tokens_for(session, count)
        got = session.run(feed)["logits"]
        wanted = peer.run(feed)[:, -1 if options.get("last_position") else 0 :]
        assert got.shape == wanted.shape
        errors.append(np.linalg.norm(got - wanted) / np.linalg.norm(wanted))
    return np.max(errors)


@BOTH_FORMS
def test_prompts_steps_and_further_turns(grouped):
    assert worst_error(llama(grouped), (70, 1, 1, 60, 1, 3, 600, 1, 50, 1)) < 1e-5
    assert worst_error(llama(grouped), last_position="logits", check=True) < 1e-5


@BOTH_FORMS
@pytest.mark.parametrize("chip", ["Ascend910B1", "Ascend310B4", "310p", "a5"])
def test_chips_in_check_mode(grouped, chip):
    options = {"soc_version": chip, "dim": {"length": (1, 8), "past": (0, 20)}, "check": True}
    assert worst_error(llama(grouped), **options) < 0.01
    assert worst_error(llama(grouped), quantize="w8", **options) < 0.05


@BOTH_FORMS
def test_small_weights(grouped):
    model = llama(grouped)
    assert worst_error(model, precision_mode_v2="cube_fp16in_fp32out") < 0.01
    assert worst_error(model, quantize="w8") < 0.05
    assert worst_error(model, quantize="w4") < 0.4


def test_tied_embeddings_are_stored_once():
    tied, untied = llama(True), llama(True)
    head = next(weight for weight in untied.graph.initializer if weight.name == "head")
    head.raw_data = floats(WIDTH, WORDS).tobytes()
    for quantize in None, "w8":
        sizes = [omlite.compile(model, state=STATE, quantize=quantize).weight_bytes for model in (tied, untied)]
        assert sizes[1] - sizes[0] > 0.95 * 4 * WORDS * WIDTH


def test_a_batch_with_padding_in_front():
    model = llama(False)
    session = omlite.Session(omlite.compile(model, state=STATE, dim={"batch": (1, 3)}))
    peer = Reference(model, 2)
    session.run(tokens_for(session, 4))
    session.reset_state()
    for count in 60, 1, 1:
        feed = tokens_for(session, count, 2)
        feed["attention_mask"][1, 1:9] = 0
        assert_allclose(session.run(feed)["logits"], peer.run(feed), atol=1e-4)


def test_a_hidden_key_that_is_not_finite_reaches_earlier_queries_as_written():
    model = llama(False)
    cosines = next(weight for weight in model.graph.initializer if weight.name == "whole_cos")
    cosines.raw_data = (
        cosines.raw_data[: 99 * HEAD * 4] + np.float32("nan").tobytes() + cosines.raw_data[99 * HEAD * 4 + 4 :]
    )
    session = omlite.Session(omlite.compile(model, state=STATE))
    feed = tokens_for(session, 100)
    assert_array_equal(np.isnan(session.run(feed)["logits"]), np.isnan(Reference(model).run(feed)))


@BOTH_FORMS
def test_cutting_back_saving_and_filling(grouped):
    model = omlite.compile(llama(grouped), state=STATE, dim={"past": (0, 10)})
    session, other = omlite.Session(model), omlite.Session(model)
    session.run(tokens_for(session, 6))
    saved = session.get_state()
    assert saved["past_key_values.1.key"].shape == (1, KEY_HEADS, 6, HEAD)
    feed = tokens_for(session, 3)
    wanted = session.run(feed)["logits"]
    with pytest.raises(omlite.Error, match=r"holds 9 of 10 positions, and this run adds 2.*--dim past=0~"):
        session.run(tokens_for(session, 2))
    with pytest.raises(omlite.Error, match="must have one length"):
        session.set_state({"past_key_values.1.key": saved["past_key_values.1.key"]})
    assert (session.state_length, session.state_capacity) == (9, 10)
    session.truncate_state(6)
    other.set_state(saved)
    for each in session, other:
        assert_array_equal(each.run(feed)["logits"], wanted)


@pytest.mark.parametrize("options", [{}, {"last_position": "logits"}, {"soc_version": "a2a3", "quantize": "w8"}])
def test_a_merged_decoder(options):
    model = merged_decoder()
    sizes = {"length": (1, 4), "frames": (1, 30), "past": (0, 20)}
    session = omlite.Session(omlite.compile(model, state=STATE, dim=sizes, **options), check=True)
    for frames in 9, 30:
        session.reset_state()
        peer = Reference(model)
        for step, count in enumerate([3, 1, 2, 1]):
            feed = {"x": floats(1, KEY_HEADS, count, HEAD, seed=step), "heard": floats(1, KEY_HEADS, frames, HEAD)}
            feed["goes_on"] = np.array([step > 0])
            wanted = peer.run(feed)[:, :, -1 if "last_position" in options else 0 :]
            got = session.run(feed)["logits"]
            assert_allclose(got, wanted, atol=0.05 if "quantize" in options else 1e-4)
        session.truncate_state(6)
        assert_array_equal(session.run(feed)["logits"], got)
    with pytest.raises(omlite.Error, match="reset the state first"):
        session.run(feed | {"goes_on": np.array([False])})
