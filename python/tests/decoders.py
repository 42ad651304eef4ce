"""A small Llama as the two exporters spell it, and a merged decoder like Whisper's."""

import numpy as np
import onnx
from onnx import numpy_helper

from models import floats

WORDS, WIDTH, HEADS, KEY_HEADS, HEAD, INNER, LAYERS = 150, 64, 4, 2, 16, 96, 2
STATE = {"present.*": "past_key_values.*"}
ANGLES = np.outer(np.arange(1024), 0.6 ** np.arange(HEAD // 2))


def model_of(text, weights):
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 18, "com.microsoft": 1]>\n{text}')
    for name, array in weights.items():
        array = np.asarray(array)
        stored = array.astype(np.float32) if array.dtype == np.float64 else array
        model.graph.initializer.append(numpy_helper.from_array(stored, name))
    return model


def ports(prefix, length, names):
    return ", ".join(f'float[batch, {KEY_HEADS}, {length}, {HEAD}] "{prefix}.{name}"' for name in names)


def norm(x, y):
    return f"""{y}2 = Pow({x}, two) {y}3 = ReduceMean({y}2, last) {y}4 = Add({y}3, epsilon) {y}5 = Sqrt({y}4)
      {y}6 = Div(one, {y}5) {y}7 = Mul({x}, {y}6) {y} = Mul(gain, {y}7)\n"""


MASK = """size = Shape<start = 1>(attention_mask) count = Squeeze(size) all = Range(zero, count, step)
  own = Unsqueeze(position_ids, axes13) earlier = LessOrEqual(all, own) given = Cast<to = 9>(attention_mask)
  spread = Unsqueeze(given, axes12) seen = And(earlier, spread) mask = Where(seen, nothing, hidden)
  cos1 = Gather(whole_cos, position_ids) cos2 = Unsqueeze(cos1, axis1)
  sin1 = Gather(whole_sin, position_ids) sin2 = Unsqueeze(sin1, axis1)\n"""
LENGTHS = """kept = ReduceSum<keepdims = 0>(attention_mask, last) kept1 = Sub(kept, step) last_key = Cast<to = 6>(kept1)
  size = Shape(attention_mask) count = Gather(size, step) total = Cast<to = 6>(count)\n"""


def plain_attention(n):
    text = ""
    for x in "qkv":
        text += f"{x}{n}a = Reshape({x}{n}, into_heads) {x}{n}b = Transpose<perm = [0,2,1,3]>({x}{n}a)\n"
    for x in f"q{n}", f"k{n}":
        text += f"""{x}c, {x}d = Split<axis = 3, num_outputs = 2>({x}b) {x}e = Neg({x}d)
          {x}f = Concat<axis = 3>({x}e, {x}c)
          {x}g = Mul({x}b, cos2) {x}h = Mul({x}f, sin2) {x}i = Add({x}g, {x}h)\n"""
    for x, name in (f"k{n}i", f"{n}.key"), (f"v{n}b", f"{n}.value"):
        text += f""""present.{name}" = Concat<axis = 2>("past_key_values.{name}", {x})
          {x}1 = Unsqueeze("present.{name}", axis2) {x}2 = Expand({x}1, twice)
          {x}3 = Shape<start = 2>("present.{name}") {x}4 = Concat<axis = 0>(all_heads, {x}3)
          {x}5 = Reshape({x}2, {x}4)\n"""
    return f"""{text} t{n} = Transpose<perm = [0,1,3,2]>(k{n}i5) s{n} = MatMul(q{n}i, t{n}) s{n}a = Mul(s{n}, quarter)
      s{n}b = Add(s{n}a, mask) p{n} = Softmax(s{n}b) y{n} = MatMul(p{n}, v{n}b5)
      y{n}a = Transpose<perm = [0,2,1,3]>(y{n}) heard{n} = Reshape(y{n}a, joined)\n"""


def grouped_attention(n):
    return f"""heard{n}, "present.{n}.key", "present.{n}.value" = com.microsoft.GroupQueryAttention
      <num_heads = {HEADS}, kv_num_heads = {KEY_HEADS}, do_rotary = 1>
      (q{n}, k{n}, v{n}, "past_key_values.{n}.key", "past_key_values.{n}.value", last_key, total, cos, sin)\n"""


def llama(grouped):
    """With GroupQueryAttention, or in standard operators. Its embeddings are tied."""
    table = floats(WORDS, WIDTH) / 4
    weights = {"table": table, "head": table.T, "gain": 1 + floats(WIDTH) / 8, "two": 2.0, "one": 1.0, "epsilon": 1e-5}
    weights |= {"last": [-1], "step": 1, "cos": np.cos(ANGLES), "sin": np.sin(ANGLES), "zero": 0, "quarter": 0.25}
    weights |= {"whole_cos": np.tile(np.cos(ANGLES), 2), "whole_sin": np.tile(np.sin(ANGLES), 2), "nothing": 0.0}
    weights |= {"axis1": [1], "axis2": [2], "axes12": [1, 2], "axes13": [1, 3], "hidden": -np.inf}
    weights |= {"into_heads": [0, 0, -1, HEAD], "joined": [0, 0, -1], "twice": [2, 1, 1], "all_heads": [-1, HEADS]}
    text = (LENGTHS if grouped else MASK) + "x0 = Gather(table, input_ids)\n"
    for n in range(LAYERS):
        keys = KEY_HEADS * HEAD
        shapes = {"q": (WIDTH, WIDTH), "k": (WIDTH, keys), "v": (WIDTH, keys), "o": (WIDTH, WIDTH)}
        shapes |= {"g": (WIDTH, INNER), "u": (WIDTH, INNER), "d": (INNER, WIDTH)}
        weights |= {f"w{x}{n}": floats(*shape, seed=ord(x) + 200 * n) / 8 for x, shape in shapes.items()}
        text += norm(f"x{n}", f"a{n}_") + "".join(f"{x}{n} = MatMul(a{n}_, w{x}{n})\n" for x in "qkv")
        text += (grouped_attention if grouped else plain_attention)(n)
        text += f"o{n} = MatMul(heard{n}, wo{n}) r{n} = Add(x{n}, o{n})\n" + norm(f"r{n}", f"b{n}_")
        text += f"""g{n} = MatMul(b{n}_, wg{n}) g{n}a = Sigmoid(g{n}) g{n}b = Mul(g{n}, g{n}a)
          u{n} = MatMul(b{n}_, wu{n})
          m{n} = Mul(g{n}b, u{n}) d{n} = MatMul(m{n}, wd{n}) x{n + 1} = Add(r{n}, d{n})\n"""
    text += norm(f"x{LAYERS}", "end") + "logits = MatMul(end, head)"
    names = [f"{n}.{part}" for n in range(LAYERS) for part in ("key", "value")]
    inputs = "int64[batch, length] input_ids, int64[batch, total_length] attention_mask, "
    inputs += "" if grouped else "int64[batch, length] position_ids, "
    outputs = f"float[batch, length, {WORDS}] logits, {ports('present', 'total_length', names)}"
    return model_of(f"llama ({inputs}{ports('past_key_values', 'past', names)}) => ({outputs}) {{ {text} }}", weights)


def merged_decoder():
    """Its first step computes the cache of what was heard, and the others give an empty tensor for it."""

    def branch(name, caches):
        return f"""{name} () => (float[] y, float[] own, float[] cross) {{ {caches}
          all = Concat<axis = 2>(own, heard_keys) t = Transpose<perm = [0,1,3,2]>(all)
          s = MatMul(x, t) p = Softmax(s) a = MatMul(p, all) y = MatMul(a, w) }}"""

    first = branch("first", "own = Tanh(x) heard_keys = Sin(heard) cross = Identity(heard_keys)")
    later = branch(
        "later",
        """added = Tanh(x) own = Concat<axis = 2>("past_key_values.own", added)
        heard_keys = Identity("past_key_values.cross") cross = Identity(empty)""",
    )
    text = f"""merged (float[batch, {KEY_HEADS}, length, {HEAD}] x, float[batch, {KEY_HEADS}, frames, {HEAD}] heard,
        {ports("past_key_values", "past", ["own"])}, {ports("past_key_values", "frames", ["cross"])}, bool[1] goes_on)
      => (float[batch, {KEY_HEADS}, length, 300] logits, {ports("present", "total", ["own"])},
        {ports("present", "frames", ["cross"])}) {{
      logits, "present.own", "present.cross" = If(goes_on) <then_branch = {later}, else_branch = {first}> }}"""
    return model_of(text, {"w": floats(HEAD, 300), "empty": np.zeros((0, KEY_HEADS, 1, HEAD))})
