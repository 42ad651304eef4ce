// A chip's default precision. One sweep forwards finds the values whose size nothing vouches for, and one
// backwards finds what each value's readers would see of its rounding.

#include <algorithm>
#include <cmath>

#include "omlite/graph/control_flow.h"
#include "omlite/graph/dataflow.h"
#include "omlite/graph/precision/keeping.h"
#include "omlite/graph/precision/node_kinds.h"
#include "omlite/graph/products.h"
#include "omlite/ops/cv/sample.h"
#include "omlite/ops/cv/suppress.h"
#include "omlite/ops/math/reduce.h"
#include "omlite/ops/nn/pool.h"
#include "omlite/ops/tensor/concat.h"
#include "omlite/ops/tensor/gather.h"
#include "omlite/ops/tensor/views.h"

namespace omlite::precision {
namespace {

using ops::Function;

// A constant whose largest element is outside these makes, or is made for, numbers near the ends of f16's
// range. Ids and pixel coordinates, which f16 would move, are above them too.
constexpr float kLeastModerate = 0x1p-10F;
constexpr float kMostModerate = 0x1p8F;
/// Beside a term of this size, what f16 loses of small values is less than its rounding.
constexpr float kDrowning = 0x1p-7F;

/// Where a value comes from.
struct Source {
  Reason unscaled = Reason::kNone;  ///< Why it may be of any size, or need every digit.
  bool follows_product = false;
  bool proportional = false;  ///< It may be tiny throughout: tiny inputs make it so, or it is an exponential.
  bool is_mask = false;       ///< It was chosen by a condition among constants, as a one-hot row is.
};

/// What a value's readers ask of it. Each level includes those before it.
enum class Need : uint8_t {
  kNothing,  ///< It reaches only narrow products, through harmless steps.
  kRange,    ///< It is stored in f32.
  kDigits,   ///< An output or a comparison sees it, so a table that it is looked up in stays f32.
  kLeadUp,   ///< With no activation between, it reaches a product that is kept for the next two.
  kSmall,    ///< A logarithm, root or divisor sees its small elements, so the product before it stays f32.
  kExact,    ///< It becomes an integer, an angle or a position.
};

/// Whether a constant factor only picks elements of the other one.
bool IsSelector(const Tensor& factor) {
  int64_t picks = 0;
  for (const float number : factor.values<float>()) {
    if (number != 0 && std::abs(number) != 1) return false;
    picks += number != 0 ? 1 : 0;
  }
  const Shape& shape = factor.shape();
  return picks * std::min(shape.back(), shape[shape.size() - 2]) <= factor.type().count();
}

class Safety {
 public:
  /// A `rough` analysis follows each loop for one trip only.
  Safety(const Graph& graph, Keeping& keeping, bool rough = false)
      : graph_(graph),
        keeping_(keeping),
        rough_(rough),
        sources_(graph.value_count()),
        needs_(graph.value_count()),
        reaches_product_(graph.value_count()),
        read_unbiased_(graph.value_count()) {}

  /// Gives the need of each input, for that of each output.
  std::vector<Need> Keep(const std::vector<Need>& of_outputs) && {
    for (const Value input : graph_.inputs()) {
      if (IsFloat(dtype(input)) && dtype(input) != DataType::kF16)
        sources_[IndexOf(input)] = {.unscaled = Reason::kInputs, .proportional = true};
    }
    for (size_t at = 0; at < graph_.nodes().size(); ++at) Forward(graph_.nodes()[at], keeping_.nodes[at]);
    for (size_t i = 0; i < of_outputs.size(); ++i) {
      Ask(graph_.outputs()[i].value, std::max(of_outputs[i], Need::kDigits));
      read_unbiased_[IndexOf(graph_.outputs()[i].value)] = true;
    }
    for (size_t at = graph_.nodes().size(); at-- > 0;) Backward(at);

    std::vector<Need> of_inputs;
    for (const Value input : graph_.inputs()) of_inputs.push_back(needs_[IndexOf(input)]);
    return of_inputs;
  }

 private:
  DataType dtype(Value value) const { return graph_.type(value).dtype; }
  bool IsConstant(Value value) const { return graph_.info(value).constant.has_value(); }
  const Source& source(Value value) const { return sources_[IndexOf(value)]; }

  bool Selects(const Node& node) const {
    return IsFloatProduct(graph_, node) && std::ranges::any_of(node.inputs, [&](Value factor) {
             return IsConstant(factor) ? IsSelector(*graph_.info(factor).constant) : source(factor).is_mask;
           });
  }

  bool LooksUpConstant(const Node& node) const {
    return node.op.As<ops::Gather>() != nullptr && IsConstant(node.inputs[0]);
  }

  bool HasExtremeConstant(const Node& node) const {
    if (Applies(node, {Function::kMin, Function::kMax, Function::kQuantize, Function::kDequantize}))
      return false;
    const bool scales = IsFloatProduct(graph_, node) || LooksUpConstant(node) ||
                        Applies(node, {Function::kMul, Function::kDiv});
    return std::ranges::any_of(node.inputs, [&](Value input) {
      const float largest = LargestOfConstant(graph_, input);
      return largest > kMostModerate || (scales && largest > 0 && largest < kLeastModerate);
    });
  }

  /// A product's result sets the size of a sum, and is not resized by a gate or mask that is spread over it.
  bool IsAbsorbed(const Node& node, Value input) const {
    const Reason reason = source(input).unscaled;
    const auto has_size = [&](Value other) {
      return source(other).follows_product && source(other).unscaled == Reason::kNone;
    };
    if (reason == Reason::kListed || std::ranges::none_of(node.inputs, has_size)) return false;
    return Applies(node, {Function::kAdd, Function::kSub}) ||
           (Applies(node, {Function::kMul}) &&
            graph_.type(input).count() != graph_.type(node.outputs[0]).count());
  }

  Source Inherited(const Node& node) const {
    Source merged;
    for (const Value input : node.inputs) {
      if (!IsFloat(dtype(input))) continue;
      merged.follows_product |= source(input).follows_product;
      if (merged.unscaled != Reason::kListed && source(input).unscaled != Reason::kNone &&
          !IsAbsorbed(node, input))
        merged.unscaled = source(input).unscaled;
    }
    if (Applies(node, {Function::kCast}) && !IsFloat(dtype(node.inputs[0]))) {
      merged.is_mask = dtype(node.inputs[0]) == DataType::kBool;
      if (BitsOf(dtype(node.inputs[0])) > 8) merged.unscaled = Reason::kIntegers;
    } else if (Applies(node, {Function::kWhere})) {
      merged.is_mask = IsConstant(node.inputs[1]) && IsConstant(node.inputs[2]);
    } else if (IsView(graph_, node) || Applies(node, {Function::kCast})) {
      merged.is_mask = source(node.inputs[0]).is_mask;
    }
    return merged;
  }

  bool IsProportional(const Node& node) const {
    using enum Function;
    if (Applies(node, {kExp})) return true;
    if (Normalizes(node) || Applies(node, {kLog, kSigmoid, kSoftplus, kCos, kSign}) || node.outputs.empty() ||
        keeping_.values[IndexOf(node.outputs[0])].normalized)
      return false;
    const auto is_proportional = [&](Value input) {
      return IsFloat(dtype(input)) && source(input).proportional && !IsAbsorbed(node, input);
    };
    if (!Applies(node, {kAdd, kSub})) return std::ranges::any_of(node.inputs, is_proportional);
    return std::ranges::all_of(node.inputs, [&](Value term) {
      return IsConstant(term) ? LargestOfConstant(graph_, term) < kLeastModerate : source(term).proportional;
    });
  }

  void Forward(const Node& node, Reason& kept) {
    Source result = Inherited(node);
    const bool listed = kept == Reason::kListed;
    const bool extreme = HasExtremeConstant(node);
    const bool selects = Selects(node);
    if (kept == Reason::kNone || kept == Reason::kInsideOperator) {
      if (selects) kept = Reason::kIntegers;
      if (extreme) kept = Reason::kConstants;
      if (result.unscaled != Reason::kNone) kept = result.unscaled;
    }

    if (EpilogueOf(node.op) != nullptr && !selects) result = {.follows_product = true};
    if (extreme && result.unscaled == Reason::kNone) result.unscaled = Reason::kConstants;
    result.proportional = IsProportional(node);
    if (!ops::BodiesOf(node.op).empty()) result = {.unscaled = Reason::kInputs, .proportional = true};
    // A node is listed because its result is too large, which the next product has to know.
    if (listed) result.unscaled = Reason::kListed;
    for (const Value output : node.outputs) {
      if (BoundsItsResult(node) || keeping_.values[IndexOf(output)].normalized)
        result.unscaled = Reason::kNone;
      sources_[IndexOf(output)] = result;
    }
  }

  void Ask(Value value, Need need) {
    if (!IsFloat(dtype(value))) return;
    needs_[IndexOf(value)] = std::max(needs_[IndexOf(value)], need);
    if (need != Need::kNothing) keeping_.values[IndexOf(value)].wide = true;
  }

  bool DrownsSmallValues(const Node& node) const {
    using enum Function;
    if (Applies(node, {kExp, kSigmoid, kSoftplus, kCos, kCosh})) return true;
    return Applies(node, {kAdd, kSub, kMax}) && std::ranges::any_of(node.inputs, [&](Value input) {
             const std::optional<Tensor>& term = graph_.info(input).constant;
             return term && term->dtype() == DataType::kF32 &&
                    std::ranges::all_of(term->values<float>(), [&](float number) {
                      return (Applies(node, {kMax}) ? number : std::abs(number)) >= kDrowning;
                    });
           });
  }

  /// What the node itself asks of an operand, whatever becomes of its result.
  Need OwnNeed(const Node& node, size_t operand) const {
    using enum Function;
    const ops::Op& op = node.op;
    const DataType result = dtype(node.outputs[0]);
    const bool is_position =
        op.As<ops::SuppressBoxes>() != nullptr
            ? operand == 0
            : operand == 1 && (op.As<ops::Sample>() != nullptr || op.As<ops::RoiPool>() != nullptr);
    if (is_position || Applies(node, {kFloor, kCeil, kRound, kMod, kFMod, kSin, kCos, kTan}) ||
        (Applies(node, {kCast}) && IsInteger(result)))
      return Need::kExact;
    if (Applies(node, {kLog, kSqrt, kReciprocal, kPow}) || (Applies(node, {kDiv}) && operand == 1))
      return Need::kSmall;
    if (!IsFloat(result) || Applies(node, {kSign})) return Need::kDigits;
    return IsHarmless(node) ? Need::kNothing : Need::kRange;
  }

  /// Whether operands that fit 16 bits may be expected wherever the result has to.
  bool IsHarmless(const Node& node) const {
    using enum Function;
    const ops::Op& op = node.op;
    if (const auto* reduce = op.As<ops::Reduce>())
      return reduce->kind == ops::Reduce::Kind::kMean || OnlySelects(graph_, node);
    if (Applies(node, {kDiv})) return IsConstant(node.inputs[1]);
    return (Applies(node, {kAdd, kSub, kMul, kPRelu, kGelu, kGeluTanh, kSilu}) && !Squares(node)) ||
           IsView(graph_, node) || (OnlySelects(graph_, node) && HasHalfForm(node));
  }

  /// How much of what is asked of its result the node asks of its operands.
  Need PassedOn(const Node& node, Need need, Reason kept) const {
    const bool ends_in_norm = Normalizes(node) || keeping_.values[IndexOf(node.outputs[0])].normalized ||
                              (Sums(node) && kept == Reason::kNorms && need != Need::kExact);
    if (ends_in_norm) return Need::kRange;
    const bool activates = node.op.As<ops::Elementwise>() != nullptr &&
                           !Applies(node, {Function::kAdd, Function::kSub, Function::kMul, Function::kDiv,
                                           Function::kNeg, Function::kAbs, Function::kCast});
    if (need == Need::kLeadUp && activates) return Need::kRange;
    return need == Need::kSmall && DrownsSmallValues(node) ? Need::kDigits : need;
  }

  static Reason ReasonFor(Need need) {
    if (need == Need::kExact) return Reason::kPositions;
    if (need == Need::kSmall) return Reason::kSmallValues;
    return need == Need::kLeadUp ? Reason::kLeadUp : Reason::kOther;
  }

  void Backward(size_t at) {
    const Node& node = graph_.nodes()[at];
    if (node.outputs.empty()) return;
    Need need = Need::kNothing;
    bool reaches_product = false;
    for (const Value output : node.outputs) {
      need = std::max(need, needs_[IndexOf(output)]);
      reaches_product = reaches_product || reaches_product_[IndexOf(output)];
    }
    const bool multiplies = EpilogueOf(node.op) != nullptr && !Selects(node);
    const bool adds_bias =
        Applies(node, {Function::kAdd, Function::kSub}) && !source(node.outputs[0]).proportional;
    for (const Value input : node.inputs) {
      if (multiplies || reaches_product) reaches_product_[IndexOf(input)] = true;
      if (!adds_bias) read_unbiased_[IndexOf(input)] = true;
    }
    if (keeping_.bodies.contains(at)) return AskThroughBodies(at);
    if (multiplies) return AskOfFactors(node, need, keeping_.nodes[at]);

    Reason& kept = keeping_.nodes[at];
    const bool is_embedding = LooksUpConstant(node) && reaches_product && need < Need::kDigits;
    if (kept == Reason::kNone && !is_embedding && (need != Need::kNothing || !IsHarmless(node)))
      kept = ReasonFor(need);
    const Need least = kept == Reason::kNone ? Need::kNothing : Need::kRange;
    const bool joins = IsView(graph_, node)
                           ? node.op.As<ops::Slice>() == nullptr
                           : node.op.As<ops::Concat>() != nullptr || node.op.As<ops::Pool>() != nullptr;
    const bool rounds = kept == Reason::kNone && joins && keeping_.values[IndexOf(node.outputs[0])].rounded;
    for (size_t operand = 0; operand < node.inputs.size(); ++operand) {
      Ask(node.inputs[operand], std::max({least, OwnNeed(node, operand), PassedOn(node, need, kept)}));
      if (rounds) keeping_.values[IndexOf(node.inputs[operand])].rounded = true;
    }
  }

  void AskOfFactors(const Node& product, Need need, Reason& kept) {
    if (kept == Reason::kNone && need >= Need::kLeadUp) kept = ReasonFor(need);
    for (const Value factor : product.inputs) {
      if (kept != Reason::kNone) {
        Ask(factor, need >= Need::kLeadUp ? Need::kLeadUp : Need::kRange);
      } else if (source(factor).proportional && read_unbiased_[IndexOf(product.outputs[0])]) {
        keeping_.values[IndexOf(factor)].lifted = true;
        Ask(factor, Need::kRange);
      } else {
        keeping_.values[IndexOf(factor)].rounded = true;
      }
    }
  }

  void AskThroughBodies(size_t at) {
    const Node& node = graph_.nodes()[at];
    std::vector<Need> of_outputs;
    for (const Value output : node.outputs) of_outputs.push_back(needs_[IndexOf(output)]);
    const std::vector<const Graph*> bodies = ops::BodiesOf(node.op);
    if (node.op.As<ops::While>() != nullptr && !rough_) {
      // What one trip gives, the next one reads.
      Keeping trial = keeping_.bodies[at][0];
      const std::vector<Need> of_carried = Safety(*bodies[0], trial, true).Keep(of_outputs);
      for (size_t i = 0; i < of_outputs.size(); ++i) of_outputs[i] = std::max(of_outputs[i], of_carried[i]);
    }
    for (size_t i = 0; i < bodies.size(); ++i) {
      const std::vector<Need> of_inputs = Safety(*bodies[i], keeping_.bodies[at][i], rough_).Keep(of_outputs);
      // An If has its condition in front.
      const size_t first = node.inputs.size() - of_inputs.size();
      for (size_t input = 0; input < of_inputs.size(); ++input)
        Ask(node.inputs[first + input], std::max(of_inputs[input], Need::kRange));
    }
  }

  const Graph& graph_;
  Keeping& keeping_;
  bool rough_;
  // By value.
  std::vector<Source> sources_;
  std::vector<Need> needs_;
  std::vector<bool> reaches_product_;
  std::vector<bool> read_unbiased_;  ///< Some reader does not add a term of a set size to it.
};

}  // namespace

void KeepUnsafe(const Graph& graph, Keeping& keeping) {
  Safety(graph, keeping).Keep(std::vector(graph.outputs().size(), Need::kDigits));
}

}  // namespace omlite::precision
