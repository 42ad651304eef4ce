// Narrow types are storage between operators. This finds the values that lie inside one.

#include <algorithm>

#include "omlite/graph/control_flow.h"
#include "omlite/graph/dataflow.h"
#include "omlite/graph/precision/keeping.h"
#include "omlite/graph/precision/node_kinds.h"
#include "omlite/ops/nn/softmax.h"

namespace omlite::precision {
namespace {

using ops::Function;

/// The steps into which the importer has taken one operator apart.
class OperatorInteriors {
 public:
  OperatorInteriors(const Graph& graph, Keeping& keeping, bool cube_has_halves)
      : graph_(graph),
        keeping_(keeping),
        cube_has_halves_(cube_has_halves),
        makers_(graph.value_count()),
        read_within_(graph.value_count()) {}

  void Keep() && {
    for (const Node& node : graph_.nodes()) {
      for (const Value output : node.outputs)
        makers_[IndexOf(output)] = IsView(graph_, node) ? makers_[IndexOf(node.inputs[0])] : &node;
    }
    for (size_t at = graph_.nodes().size(); at-- > 0;) FindReadsWithin(graph_.nodes()[at]);
    for (size_t at = 0; at < graph_.nodes().size(); ++at) Decide(graph_.nodes()[at], keeping_.nodes[at]);
  }

 private:
  /// The Cube adds a bias before it rounds.
  bool AddsBias(const Node& node) const {
    if (!Applies(node, {Function::kAdd})) return false;
    const auto is_sum_with = [&](Value sum, Value bias) {
      const std::optional<NodeId> producer = graph_.info(sum).producer;
      const Dims& row = graph_.type(bias).shape;
      return producer && IsFloatProduct(graph_, graph_.node(*producer)) && graph_.info(bias).constant &&
             !row.empty() && row.back() == Product(row) && row.back() == graph_.type(sum).shape.back();
    };
    return is_sum_with(node.inputs[0], node.inputs[1]) || is_sum_with(node.inputs[1], node.inputs[0]);
  }

  /// Whether its result fits 16 bits as well as its inputs do, or is a weight.
  bool AddsNoDigits(const Node& node) const {
    if (Applies(node, {Function::kCast}))
      return BitsOf(graph_.type(node.inputs[0]).dtype) <= 8 ||
             graph_.type(node.inputs[0]).dtype == DataType::kF16;
    return OnlySelects(graph_, node) ||
           std::ranges::all_of(node.inputs, [&](Value input) { return IsWeight(input); });
  }

  bool IsWeight(Value value) const { return graph_.info(value).constant.has_value(); }

  bool IsReadWithin(const Node& node) const {
    return std::ranges::any_of(node.outputs, [&](Value output) { return read_within_[IndexOf(output)]; });
  }

  /// The node before `input`, views aside, if it shares an origin with `reader`.
  const Node* MakerWithin(Value input, const NodeNames& reader) const {
    const Node* maker = makers_[IndexOf(input)];
    return maker != nullptr && graph_.type(input).dtype == DataType::kF32 && IsAmong(*maker, reader)
               ? maker
               : nullptr;
  }

  void FindReadsWithin(const Node& node) {
    if (IsView(graph_, node) || ((OnlySelects(graph_, node) || AddsBias(node)) && !IsReadWithin(node)))
      return;
    const NodeNames origins(node.origins.begin(), node.origins.end());
    for (const Value input : node.inputs) {
      if (const Node* maker = MakerWithin(input, origins)) read_within_[IndexOf(maker->outputs[0])] = true;
    }
  }

  void Decide(const Node& node, Reason& reason) {
    if (IsView(graph_, node)) return;
    const NodeNames origins(node.origins.begin(), node.origins.end());
    const bool is_product = IsFloatProduct(graph_, node);
    const bool reads_inner = std::ranges::any_of(node.inputs, [&](Value input) {
      const Node* maker = MakerWithin(input, origins);
      // Attention's weights lie between 0 and 1, and a Cube is faster on narrow ones.
      if (maker == nullptr || (is_product && cube_has_halves_ && maker->op.As<ops::Softmax>() != nullptr))
        return false;
      return keeping_.values[IndexOf(maker->outputs[0])].wide;
    });
    const bool makes_inner = IsReadWithin(node) && (reads_inner || !AddsNoDigits(node));
    if (makes_inner) keeping_.values[IndexOf(node.outputs[0])].wide = true;
    if (reads_inner || (makes_inner && !is_product)) reason = Reason::kInsideOperator;
  }

  const Graph& graph_;
  Keeping& keeping_;
  bool cube_has_halves_;
  std::vector<const Node*> makers_;  ///< By value.
  std::vector<bool> read_within_;    ///< By value: its own operator goes on computing with it.
};

/// Norms that a model spells out: a sum of squares, magnitudes or exponentials, what leads up to it, and the
/// arithmetic on it up to the step that applies it to a tensor.
class NormInteriors {
 public:
  NormInteriors(const Graph& graph, Keeping& keeping)
      : graph_(graph), keeping_(keeping), roles_(graph.value_count()), wanted_(graph.value_count()) {}

  void Keep() && {
    for (const Node& node : graph_.nodes()) {
      if (node.outputs.size() != 1) continue;
      roles_[IndexOf(node.outputs[0])] = RoleOfResult(node);
      keeping_.values[IndexOf(node.outputs[0])].normalized =
          DividesByMoment(node) && !IsMoment(node.outputs[0]);
    }
    for (size_t at = graph_.nodes().size(); at-- > 0;) Decide(graph_.nodes()[at], keeping_.nodes[at]);
  }

 private:
  enum class Role : uint8_t {
    kNone,
    kDifference,
    kPower,    ///< Squares, magnitudes or exponentials.
    kMean,     ///< A sum of anything else.
    kMoment,   ///< Computed from a sum of powers.
    kInverse,  ///< The same, and it falls as that sum grows.
  };

  Role role(Value value) const { return roles_[IndexOf(value)]; }
  bool IsMoment(Value value) const { return role(value) >= Role::kMoment; }

  bool DividesByMoment(const Node& node) const {
    if (Applies(node, {Function::kDiv})) return role(node.inputs[1]) == Role::kMoment;
    return Applies(node, {Function::kMul}) &&
           (role(node.inputs[0]) == Role::kInverse || role(node.inputs[1]) == Role::kInverse);
  }

  bool Inverts(const Node& node) const {
    if (Applies(node, {Function::kReciprocal})) return role(node.inputs[0]) == Role::kMoment;
    if (!Applies(node, {Function::kPow})) return DividesByMoment(node);
    const std::optional<Tensor>& exponent = graph_.info(node.inputs[1]).constant;
    return exponent && exponent->dtype() == DataType::kF32 &&
           std::ranges::all_of(exponent->values<float>(), [](float number) { return number < 0; });
  }

  Role RoleOfResult(const Node& node) const {
    using enum Function;
    if (IsView(graph_, node) || Applies(node, {kCast})) return role(node.inputs[0]);
    if (Sums(node))
      return role(node.inputs[0]) == Role::kPower || IsMoment(node.inputs[0]) ? Role::kMoment : Role::kMean;
    if (node.op.As<ops::Elementwise>() == nullptr) return Role::kNone;

    std::vector<Role> operands;
    for (const Value input : node.inputs) {
      if (!graph_.info(input).constant) operands.push_back(role(input));
    }
    if (operands.empty()) return Role::kNone;
    const auto [least, most] = std::ranges::minmax(operands);
    if (least >= Role::kMean) return most == Role::kMoment && Inverts(node) ? Role::kInverse : most;
    if (Squares(node) || Applies(node, {kAbs, kPow, kExp})) return Role::kPower;
    if (Applies(node, {kSub})) return Role::kDifference;
    if (most != Role::kPower) return Role::kNone;
    if (Applies(node, {kSqrt})) return Role::kMoment;
    const bool stays = Applies(node, {kMul, kWhere}) || (least == most && Applies(node, {kAdd, kDiv, kMax}));
    return stays ? Role::kPower : Role::kNone;
  }

  void Decide(const Node& node, Reason& reason) {
    if (node.outputs.size() != 1 || IsFloatProduct(graph_, node)) return;
    const Value result = node.outputs[0];
    const bool applies_moment =
        node.op.As<ops::Elementwise>() != nullptr &&
        std::ranges::any_of(node.inputs, [&](Value input) { return IsMoment(input); });
    if (!wanted_[IndexOf(result)] && !IsMoment(result) && !applies_moment) return;
    reason = Reason::kNorms;
    // A difference that is itself centred or averaged is the norm's input.
    const bool centres = role(result) == Role::kDifference && !IsView(graph_, node);
    for (const Value input : node.inputs) {
      if (role(input) > (centres || Sums(node) ? Role::kDifference : Role::kNone))
        wanted_[IndexOf(input)] = true;
    }
  }

  const Graph& graph_;
  Keeping& keeping_;
  std::vector<Role> roles_;   ///< By value.
  std::vector<bool> wanted_;  ///< By value: a norm is computed from it.
};

/// As the loop of a recurrent cell is.
bool IsWithin(const Graph& body, const Node& holder) {
  const NodeNames origins(holder.origins.begin(), holder.origins.end());
  const auto is_own = [&](const Node& node) { return IsAmong(node, origins); };
  return std::ranges::any_of(body.nodes(), is_own) &&
         std::ranges::all_of(body.nodes(),
                             [&](const Node& node) { return node.origins.empty() || is_own(node); });
}

}  // namespace

Keeping KeepInteriors(const Graph& graph, const NodeNames& listed, bool cube_has_halves) {
  Keeping keeping;
  keeping.nodes.resize(graph.nodes().size());
  keeping.values.resize(graph.value_count());
  OperatorInteriors(graph, keeping, cube_has_halves).Keep();
  NormInteriors(graph, keeping).Keep();
  for (size_t at = 0; at < graph.nodes().size(); ++at) {
    const Node& node = graph.nodes()[at];
    const std::vector<const Graph*> bodies = ops::BodiesOf(node.op);
    if (IsAmong(node, listed)) {
      keeping.nodes[at] = Reason::kListed;
    } else if (node.op.As<ops::While>() != nullptr && IsWithin(*bodies[0], node)) {
      keeping.nodes[at] = Reason::kInsideOperator;
    } else {
      for (const Graph* body : bodies)
        keeping.bodies[at].push_back(KeepInteriors(*body, listed, cube_has_halves));
    }
  }
  return keeping;
}

}  // namespace omlite::precision
