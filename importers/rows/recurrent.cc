// RNN, GRU and LSTM. The inputs of all steps are projected in one product, so a step is a product with the
// state and one chain of elementwise functions.

#include "omlite/importers/rows/recurrent.h"

#include <algorithm>
#include <cctype>

#include "omlite/importers/operator_table.h"
#include "omlite/importers/rows/recurrence.h"

namespace omlite::importer {
namespace {

struct GateFunction {
  std::string_view name;
  Value (*apply)(Builder& b, Value x, float alpha, float beta) = nullptr;
  int parameters = 0;
  float alpha = 0;
  float beta = 0;

  Value operator()(Builder& b, Value x) const { return apply(b, x, alpha, beta); }
  bool operator==(const GateFunction&) const = default;
};

template <Function kFunction>
Value PlainGate(Builder& b, Value x, float /*alpha*/, float /*beta*/) {
  return b.Apply(kFunction, {x});
}

constexpr GateFunction kGateFunctions[] = {
    {"sigmoid", PlainGate<Function::kSigmoid>},
    {"tanh", PlainGate<Function::kTanh>},
    {"relu", PlainGate<Function::kRelu>},
    {"softplus", PlainGate<Function::kSoftplus>},
    {"softsign", [](Builder& b, Value x, float, float) { return b.Div(x, b.Add(b.Abs(x), 1)); }},
    {"leakyrelu", [](Builder& b, Value x, float a, float) { return b.Apply(Function::kPRelu, {x, a}); }, 1,
     0.01F},
    {"thresholdedrelu", [](Builder& b, Value x, float a, float) { return b.Where(b.Less(a, x), x, 0); }, 1,
     1},
    {"elu",
     [](Builder& b, Value x, float a, float) {
       return b.Where(b.Less(x, 0), b.Mul(b.Apply(Function::kExpm1, {x}), a), x);
     },
     1, 1},
    {"affine", [](Builder& b, Value x, float a, float c) { return b.Add(b.Mul(x, a), c); }, 2, 1, 0},
    {"scaledtanh",
     [](Builder& b, Value x, float a, float c) { return b.Mul(b.Apply(Function::kTanh, {b.Mul(x, c)}), a); },
     2, 1, 1},
    {"hardsigmoid",
     [](Builder& b, Value x, float a, float c) { return b.Clamp(b.Add(b.Mul(x, a), c), 0, 1); }, 2, 0.2F,
     0.5F},
};

using GateFunctions = std::vector<GateFunction>;

/// The functions of each direction. The lists of parameters have entries only for functions that take them.
std::vector<GateFunctions> ReadGateFunctions(Context& c, const std::vector<std::string>& defaults,
                                             size_t directions) {
  const std::vector<std::string> names = c.StringList("activations");
  const size_t each = defaults.size();
  Require(names.empty() || names.size() == directions * each || names.size() == 2 * each,
          "there are {} activations, but each of {} directions takes {}", names.size(), directions, each);
  const std::vector<float> alphas = c.FloatList("activation_alpha");
  const std::vector<float> betas = c.FloatList("activation_beta");
  auto alpha = alphas.begin();
  auto beta = betas.begin();
  std::vector<GateFunctions> functions(directions);
  for (size_t i = 0; i < directions * each; ++i) {
    std::string name = names.empty() ? defaults[i % each] : names[i];
    for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    const auto* known = std::ranges::find(kGateFunctions, name, &GateFunction::name);
    Require(known != std::end(kGateFunctions), "the activation {} is not one of ONNX's", Quote(name));
    GateFunction& function = functions[i / each].emplace_back(*known);
    if (function.parameters >= 1 && alpha != alphas.end()) function.alpha = *alpha++;
    if (function.parameters >= 2 && beta != betas.end()) function.beta = *beta++;
  }
  return functions;
}

enum class CellKind : uint8_t { kRnn, kGru, kLstm };

/// Tensors have the directions that run together as their first axis, then the batch.
struct GatedCell final : Cell {
  enum : uint8_t { kHidden, kMemory };                        // the state
  enum : uint8_t { kProjected, kActive };                     // the sequences
  enum : uint8_t { kRecurrent, kRecurrentBias, kPeepholes };  // the weights

  CellKind kind = CellKind::kRnn;
  int64_t hidden = 0;
  GateFunctions functions;
  std::optional<float> clip;
  bool linear_before_reset = false;
  bool couples_forget_gate = false;
  Recall recall = nullptr;

  int64_t gates() const { return kind == CellKind::kRnn ? 1 : kind == CellKind::kGru ? 3 : 4; }

  Value Step(Builder& b, Recurrence& now) const override {
    const Values next = kind == CellKind::kRnn   ? StepRnn(b, now)
                        : kind == CellKind::kGru ? StepGru(b, now)
                                                 : StepLstm(b, now);
    // Past its length, a sequence keeps its state and gives zeros.
    const Value active = now.sequences[kActive];
    for (size_t i = 0; i < next.size(); ++i)
      now.state[i] = active == kOmitted ? next[i] : b.Where(active, next[i], now.state[i]);
    return active == kOmitted ? next[kHidden] : b.Where(active, next[kHidden], 0);
  }

 private:
  Value Gate(Builder& b, Value all, int64_t first, int64_t count = 1) const {
    return b.Slice(all, 2, first * hidden, count * hidden);
  }
  Value Activate(Builder& b, size_t function, Value x) const {
    return functions[function](b, clip ? b.Clamp(x, -*clip, *clip) : x);
  }
  Value GateInputs(Builder& b, const Recurrence& now) const {
    Value h = now.state[kHidden];
    // A sequence that has ended has no say in how the others are recalled.
    if (recall != nullptr)
      h = recall(b, now.sequences[kActive] == kOmitted ? h : b.Where(now.sequences[kActive], h, 0));
    return b.Add(b.MatMul(h, now.weights[kRecurrent]), now.sequences[kProjected]);
  }

  Values StepRnn(Builder& b, const Recurrence& now) const { return {Activate(b, 0, GateInputs(b, now))}; }

  Values StepGru(Builder& b, const Recurrence& now) const {
    const Value h = now.state[kHidden];
    const Value x = now.sequences[kProjected];
    const Value r = now.weights[kRecurrent];
    const auto blend = [&](Value update, Value recalled) -> Values {
      const Value candidate = Activate(b, 1, b.Add(recalled, Gate(b, x, 2)));
      return {b.Add(b.Mul(update, b.Sub(h, candidate)), candidate)};
    };
    if (!linear_before_reset) {
      const Value gates = Activate(b, 0, b.Add(b.MatMul(h, Gate(b, r, 0, 2)), Gate(b, x, 0, 2)));
      return blend(Gate(b, gates, 0), b.MatMul(b.Mul(Gate(b, gates, 1), h), Gate(b, r, 2)));
    }
    const Value from_h = b.MatMul(h, r);
    const auto gate = [&](int64_t index) {
      return Activate(b, 0, b.Add(Gate(b, x, index), Gate(b, from_h, index)));
    };
    const Value update = gate(0);
    const Value reset = gate(1);
    return blend(update, b.Mul(reset, b.Add(Gate(b, from_h, 2), now.weights[kRecurrentBias])));
  }

  Values StepLstm(Builder& b, const Recurrence& now) const {
    enum : uint8_t { kInput, kOutput, kForget, kCandidate };
    const Value inputs = GateInputs(b, now);
    const Value peepholes = now.weights[kPeepholes];
    const auto gate = [&](int64_t index, Value memory) {
      const Value x = Gate(b, inputs, index);
      return Activate(b, 0, peepholes == kOmitted ? x : b.Add(x, b.Mul(Gate(b, peepholes, index), memory)));
    };
    const Value old = now.state[kMemory];
    const Value input = gate(kInput, old);
    const Value kept = b.Mul(couples_forget_gate ? b.Sub(1, input) : gate(kForget, old), old);
    const Value memory = b.Add(kept, b.Mul(input, Activate(b, 1, Gate(b, inputs, kCandidate))));
    const Value output = gate(kOutput, memory);
    return {b.Mul(output, functions[2](b, memory)), memory};
  }
};

/// A recurrent node's operands, with time before the batch.
class RecurrentLayer {
 public:
  RecurrentLayer(Context& c, GatedCell cell, const std::vector<std::string>& default_functions)
      : c_(c), cell_(std::move(cell)), batch_first_(c.Flag("layout")) {
    const std::string_view direction = c.Choice("direction", {"forward", "reverse", "bidirectional"});
    directions_ = direction == "bidirectional" ? 2 : 1;
    last_is_reversed_ = direction != "forward";
    functions_ = ReadGateFunctions(c, default_functions, directions_);
    Require(c.rank(c.input(0)) == 3, "X is {}, but must have rank 3", ToString(c.type(c.input(0))));
    x_ = SwapIfBatchFirst(c.input(0));
    x_ = c.Conform(
        x_, {c.dim(x_, 0), c.dim(x_, 1), c.dim(x_, 2).is_fixed() ? c.dim(x_, 2) : c.dim(c.input(1), -1)},
        "X");
    cell_.hidden = c.Int("hidden_size", c.Fixed(c.dim(c.input(2), -1), "the hidden size"));
    Require(cell_.hidden == c.dim(c.input(2), -1), "hidden_size {} does not suit R", cell_.hidden);
    if (c.Has("clip")) cell_.clip = c.Float("clip");
    c.Ignore("output_sequence");
  }

  /// Y, then the last value of each state.
  Values Run() {
    // A small cell costs little but its tasks, so its two directions share them.
    constexpr int64_t kSmallCell = 64;
    const int64_t together =
        cell_.hidden <= kSmallCell && functions_.front() == functions_.back() ? directions_ : 1;
    Values outputs;
    std::vector<Values> states(cell_.kind == CellKind::kLstm ? 2 : 1);
    for (int64_t first = 0; first < directions_; first += together) {
      Recurrence recurrence = Prepare(first, together, states.size());
      cell_.functions = functions_[first];
      const Value y = c_.dim(x_, 0) != 0
                          ? Recur(c_, cell_, recurrence)
                          : c_.Full(c_.dtype(x_), {0, together, c_.dim(x_, 1), cell_.hidden}, 0);
      for (int64_t i = 0; i < together; ++i) outputs.push_back(InTimeOrder(c_.Pick(y, 1, i), first + i));
      for (size_t i = 0; i < states.size(); ++i) states[i].push_back(LastState(recurrence.state[i]));
    }
    const Value y = c_.Stack(outputs, 1);
    Values results{batch_first_ ? c_.MoveAxis(y, 2, 0) : y};
    for (const Values& parts : states) results.push_back(SwapIfBatchFirst(c_.Concat(parts, 0)));
    return results;
  }

 private:
  Value SwapIfBatchFirst(Value x) { return batch_first_ ? c_.Transpose(x, {1, 0, 2}) : x; }

  /// From the order of time to that of the direction's steps, or back.
  Value InTimeOrder(Value x, int64_t direction) {
    if (!last_is_reversed_ || direction + 1 < directions_ || c_.dim(x, 0).high() <= 1) return x;
    return c_.Gather(x, c_.Reverse(c_.Iota(c_.dim(x, 0)), 0), 0);
  }

  /// Zeros for an optional input that is absent.
  Value Read(size_t index, std::string_view name, const Dims& shape) {
    if (index > 2 && !c_.has_input(index)) return c_.Full(c_.dtype(x_), shape, 0);
    return c_.Conform(c_.input(index), shape, name);
  }

  Value Biases() { return Read(3, "B", {directions_, 2 * cell_.gates() * cell_.hidden}); }

  /// [time, batch, gates * hidden], with every bias that the reset gate does not scale.
  Value Project(int64_t direction) {
    const int64_t width = cell_.gates() * cell_.hidden;
    const Value w = c_.Pick(Read(1, "W", {directions_, width, c_.dim(x_, 2)}), 0, direction);
    const Value biases = c_.Pick(Biases(), 0, direction);
    const int64_t apart = cell_.linear_before_reset ? cell_.hidden : 0;
    const Value bias =
        c_.Add(c_.Slice(biases, 0, 0, width), c_.Pad(c_.Slice(biases, 0, width, width - apart), 0, 0, apart));
    const Value rows = c_.Reshape(x_, {c_.dim(x_, 0) * c_.dim(x_, 1), c_.dim(x_, 2)});
    return c_.Reshape(c_.Add(c_.MatMul(rows, c_.Transpose(w, {1, 0})), bias),
                      {c_.dim(x_, 0), c_.dim(x_, 1), width});
  }

  /// [time, batch, 1], or kOmitted if every sequence has the full length.
  Value ActiveSteps() {
    if (!c_.has_input(4)) return kOmitted;
    const Dim steps = c_.dim(x_, 0);
    const Value lengths = c_.Reshape(c_.Cast(c_.input(4), DataType::kI64), {c_.dim(x_, 1), 1});
    const auto full = [&](const Dim& length) { return length == steps; };
    if (c_.workspace().FollowsSizes(lengths) &&
        std::ranges::all_of(c_.ToDims(lengths, "sequence_lens"), full))
      return kOmitted;
    return c_.Less(c_.Iota(steps, 2), lengths);
  }

  /// A sequence with no steps ends in zeros, not in its initial state. ONNX is silent; onnxruntime does so.
  Value LastState(Value state) {
    if (c_.dim(x_, 0) == 0) return c_.Full(c_.dtype(state), c_.shape(state), 0);
    if (c_.dim(x_, 0).low() < 1) state = c_.Where(c_.Less(0, c_.Index(c_.dim(x_, 0))), state, 0);
    return ActiveSteps() == kOmitted
               ? state
               : c_.Where(c_.Less(0, c_.Reshape(c_.input(4), {c_.dim(x_, 1), 1})), state, 0);
  }

  Recurrence Prepare(int64_t first, int64_t count, size_t states) {
    const int64_t hidden = cell_.hidden;
    const int64_t width = cell_.gates() * hidden;
    const auto own = [&](Value x) { return c_.Slice(x, 0, first, count); };
    Recurrence recurrence{{}, {kOmitted, kOmitted}, {kOmitted, kOmitted, kOmitted}};
    Dims state{directions_, c_.dim(x_, 1), hidden};
    if (batch_first_) std::swap(state[0], state[1]);
    for (size_t i = 0; i < states; ++i)
      recurrence.state.push_back(own(SwapIfBatchFirst(Read(5 + i, "an initial state", state))));

    const Value active = ActiveSteps();
    Values projections;
    Values masks;
    for (int64_t direction = first; direction < first + count; ++direction) {
      projections.push_back(InTimeOrder(Project(direction), direction));
      if (active != kOmitted) masks.push_back(InTimeOrder(active, direction));
    }
    recurrence.sequences[GatedCell::kProjected] = c_.Stack(projections, 1);
    if (active != kOmitted) recurrence.sequences[GatedCell::kActive] = c_.Stack(masks, 1);

    Values& weights = recurrence.weights;
    weights[GatedCell::kRecurrent] = c_.Transpose(own(Read(2, "R", {directions_, width, hidden})), {0, 2, 1});
    if (cell_.linear_before_reset)
      weights[GatedCell::kRecurrentBias] =
          c_.Unsqueeze(c_.Slice(own(Biases()), 1, (2 * width) - hidden, hidden), 1);
    if (cell_.kind == CellKind::kLstm && c_.has_input(7))
      weights[GatedCell::kPeepholes] = c_.Unsqueeze(own(Read(7, "P", {directions_, 3 * hidden})), 1);
    return recurrence;
  }

  Context& c_;
  GatedCell cell_;
  bool batch_first_;
  int64_t directions_ = 1;
  bool last_is_reversed_ = false;
  std::vector<GateFunctions> functions_;
  Value x_{};
};

Values Rnn(Context& c) { return RecurrentLayer(c, {}, {"Tanh"}).Run(); }

Values Gru(Context& c) {
  GatedCell cell;
  cell.kind = CellKind::kGru;
  cell.linear_before_reset = c.Flag("linear_before_reset");
  return RecurrentLayer(c, cell, {"Sigmoid", "Tanh"}).Run();
}

Values Lstm(Context& c) { return LstmRecalling(c, nullptr); }

constexpr Row kRecurrentRows[] = {
    {"GRU", 1, InF32<Gru>},
    {"LSTM", 1, InF32<Lstm>},
    {"RNN", 1, InF32<Rnn>},
};

}  // namespace

Values LstmRecalling(Context& c, Recall recall) {
  GatedCell cell;
  cell.kind = CellKind::kLstm;
  cell.couples_forget_gate = c.Flag("input_forget");
  cell.recall = recall;
  return RecurrentLayer(c, cell, {"Sigmoid", "Tanh", "Tanh"}).Run();
}

Rows RecurrentRows() { return kRecurrentRows; }

}  // namespace omlite::importer
