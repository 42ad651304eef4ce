#include "omlite/base/dim.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <unordered_set>

#include "omlite/base/polynomial.h"
#include "omlite/base/status.h"

namespace omlite {
namespace {

using Term = Polynomial::Term;

/// A product with more terms than this is not multiplied out.
constexpr size_t kMostTerms = 256;

/// `a` over `b`, if that leaves a term.
std::optional<Term> Divided(const Term& a, const Term& b) {
  if (b.coefficient != -1 && a.coefficient % b.coefficient != 0) return std::nullopt;
  Term quotient{
      b.coefficient == -1 ? Apply(SizeOperation::kMul, a.coefficient, -1) : a.coefficient / b.coefficient,
      a.factors};
  for (const Polynomial::Atom& factor : b.factors) {
    const auto found = std::ranges::find(quotient.factors, factor);
    if (found == quotient.factors.end()) return std::nullopt;
    quotient.factors.erase(found);
  }
  return quotient;
}

/// Whole multiples of the divisor come out in front, and nested quotients become one.
Dim DividedByNumber(const Dim& a, int64_t divisor) {
  // Or n rounded up to a multiple of 7 would be 7 * n - 7 * (6 * n / 7), whose products have poor bounds.
  const Polynomial dividend(a);
  const auto has_rest_of_sign = [&](int64_t sign) {
    return std::ranges::any_of(dividend.terms(), [&](const Term& term) {
      return !term.factors.empty() && term.coefficient % divisor * sign > 0;
    });
  };
  const bool is_moderate = a.low() > -kMaxBytes && a.high() < kMaxBytes && divisor < kMaxBytes;
  if (divisor > 2 && is_moderate && has_rest_of_sign(-1) && !has_rest_of_sign(1))
    return -CeilDiv(-a, divisor);

  Polynomial whole;
  Polynomial rest;
  int64_t common = divisor;
  for (const Term& term : dividend.terms()) {
    const int64_t remainder = (term.coefficient % divisor) + (term.coefficient % divisor < 0 ? divisor : 0);
    whole.Add({FloorDiv(term.coefficient, divisor), term.factors});
    rest.Add({remainder, term.factors});
    if (!term.factors.empty()) common = std::gcd(common, remainder);
  }
  if (common == divisor) return whole.ToDim();

  Polynomial reduced;
  for (const Term& term : rest.terms()) reduced.Add({term.coefficient / common, term.factors});
  divisor /= common;
  const Dim numerator = reduced.ToDim();
  for (const Term& term : reduced.terms()) {
    if (term.coefficient != 1 || term.factors.size() != 1) continue;
    const auto& inner = *term.factors[0];
    if (inner.operation != SizeOperation::kFloorDiv || !inner.right.is_fixed() ||
        !CheckedMul(inner.right.value(), divisor))
      continue;
    return whole.ToDim() + FloorDiv(inner.left + ((numerator - Polynomial::DimOf(term)) * inner.right),
                                    inner.right * divisor);
  }
  return whole.ToDim() + Polynomial::OfOperation(SizeOperation::kFloorDiv, numerator, divisor);
}

/// Where the bounds do not show it, it tries both sides of a few minima and maxima.
bool IsNotNegative(const Dim& dim, int splits) {
  if (dim.low() >= 0) return true;
  if (dim.typical() < 0 || splits == 0) return false;
  for (const Polynomial sum(dim); const Term& term : sum.terms()) {
    if (term.factors.size() != 1) continue;
    const auto& atom = *term.factors[0];
    if (atom.operation != SizeOperation::kMin && atom.operation != SizeOperation::kMax) continue;
    const Dim rest = dim - Polynomial::DimOf(term);
    const auto holds_for = [&](const Dim& side) {
      return IsNotNegative(rest + (side * term.coefficient), splits - 1);
    };
    const bool is_the_larger = (atom.operation == SizeOperation::kMax) == (term.coefficient > 0);
    return is_the_larger ? holds_for(atom.left) || holds_for(atom.right)
                         : holds_for(atom.left) && holds_for(atom.right);
  }
  return false;
}

/// The operands get one order, and the first loses its constant, so that min(n - 1, 4) + 1 is min(n, 5).
Dim Extreme(SizeOperation operation, const Dim& a, const Dim& b) {
  const auto constant_of = [](const Dim& dim) {
    const Polynomial sum(dim);
    return !sum.terms().empty() && sum.terms().back().factors.empty() ? sum.terms().back().coefficient : 0;
  };
  const bool swaps =
      a.is_fixed() || (!b.is_fixed() && (b - constant_of(b)).hash() < (a - constant_of(a)).hash());
  const int64_t shift = constant_of(swaps ? b : a);
  return Polynomial::OfOperation(operation, (swaps ? b : a) - shift, (swaps ? a : b) - shift) + shift;
}

}  // namespace

Dim Dim::Of(SizeVariable variable) {
  OMLITE_ASSERT(variable.low <= variable.high);
  return Polynomial::OfVariable(std::move(variable));
}

int64_t Dim::value() const {
  OMLITE_ASSERT(is_fixed());
  return constant_;
}

int64_t Dim::low() const {
  return is_fixed() ? constant_ : Apply(SizeOperation::kAdd, node_->low, constant_);
}
int64_t Dim::high() const {
  return is_fixed() ? constant_ : Apply(SizeOperation::kAdd, node_->high, constant_);
}
int64_t Dim::typical() const {
  return is_fixed() ? constant_ : Apply(SizeOperation::kAdd, node_->typical, constant_);
}
bool Dim::depends_on_data() const { return !is_fixed() && node_->from_data; }
int64_t Dim::weight() const { return is_fixed() ? 0 : node_->weight; }
uint64_t Dim::hash() const {
  return (is_fixed() ? 0 : node_->hash) + (static_cast<uint64_t>(constant_) * 0xff51afd7ed558ccdU);
}

const SizeVariable* Dim::variable() const {
  return !is_fixed() && constant_ == 0 && node_->operation == SizeOperation::kVariable ? &node_->variable
                                                                                       : nullptr;
}

Dim::Step Dim::Split() const {
  if (constant_ != 0) {
    Dim rest = *this;
    return {SizeOperation::kAdd, (rest.constant_ = 0, rest), constant_};
  }
  if (node_->operation != SizeOperation::kAdd) return {node_->operation, node_->left, node_->right};
  Term last = node_->terms.back();
  if (node_->terms.size() > 1) {
    // Subtracting would not do, since a coefficient of INT64_MIN has no negative.
    Polynomial rest;
    for (size_t i = 0; i + 1 < node_->terms.size(); ++i) rest.Add(node_->terms[i]);
    return {SizeOperation::kAdd, rest.ToDim(), Polynomial::DimOf(last)};
  }
  if (last.coefficient != 1)
    return {SizeOperation::kMul, Polynomial::DimOf({1, last.factors}), last.coefficient};
  const Dim right = Polynomial::DimOf({1, {last.factors.back()}});
  last.factors.pop_back();
  return {SizeOperation::kMul, Polynomial::DimOf(last), right};
}

Dim operator+(const Dim& a, const Dim& b) {
  if (a.is_fixed() || b.is_fixed()) {
    Dim sum = a.is_fixed() ? b : a;
    sum.constant_ = Apply(SizeOperation::kAdd, a.constant_, b.constant_);
    return sum;
  }
  Polynomial sum(a);
  for (const Polynomial other(b); const Term& term : other.terms()) sum.Add(term);
  return sum.ToDim();
}

Dim operator*(const Dim& a, const Dim& b) {
  if (a.is_fixed() && b.is_fixed()) return Apply(SizeOperation::kMul, a.constant_, b.constant_);
  if (a == 1 || b == 1) return a == 1 ? b : a;
  const Polynomial left(a);
  const Polynomial right(b);
  if (!a.is_fixed() && !b.is_fixed() && left.terms().size() * right.terms().size() > kMostTerms)
    return a.hash() < b.hash() ? Polynomial::OfOperation(SizeOperation::kMul, a, b)
                               : Polynomial::OfOperation(SizeOperation::kMul, b, a);
  Polynomial product;
  for (const Term& one : left.terms()) {
    for (const Term& other : right.terms()) product.AddProduct(one, other);
  }
  return product.ToDim();
}

Dim FloorDiv(const Dim& a, const Dim& b) {
  if (b.is_fixed() && (a.is_fixed() || b.constant_ < 1))
    return Apply(SizeOperation::kFloorDiv, a.constant_, b.constant_);
  if (b.is_fixed()) return DividedByNumber(a, b.constant_);
  if (std::optional<Dim> quotient = ExactQuotient(a, b)) return *std::move(quotient);
  // The dividend of CeilDiv.
  if (std::optional<Dim> quotient = ExactQuotient(a + 1, b)) return *quotient - 1;
  return Polynomial::OfOperation(SizeOperation::kFloorDiv, a, b);
}

std::optional<Dim> ExactQuotient(const Dim& a, const Dim& b) {
  if (b == 0) return std::nullopt;
  if (b == 1 || a == b) return b == 1 ? a : 1;
  const Polynomial divisor(b);
  Polynomial rest(a);
  Polynomial quotient;
  for (size_t steps = 0; !rest.terms().empty(); ++steps) {
    std::optional<Term> next = Divided(rest.terms()[0], divisor.terms()[0]);
    if (!next || steps == kMostTerms) return std::nullopt;
    quotient.Add(*next);
    next->coefficient = Apply(SizeOperation::kMul, next->coefficient, -1);
    for (const Term& term : divisor.terms()) rest.AddProduct(*next, term);
  }
  return quotient.ToDim();
}

bool IsAtMost(const Dim& a, const Dim& b) {
  constexpr int kMostSplits = 4;
  return a.high() <= b.low() || (a.typical() <= b.typical() && IsNotNegative(b - a, kMostSplits));
}

Dim Min(const Dim& a, const Dim& b) {
  if (IsAtMost(a, b)) return a;
  return IsAtMost(b, a) ? b : Extreme(SizeOperation::kMin, a, b);
}

Dim Max(const Dim& a, const Dim& b) {
  if (IsAtMost(a, b)) return b;
  return IsAtMost(b, a) ? a : Extreme(SizeOperation::kMax, a, b);
}

Dim Apply(SizeOperation operation, const Dim& a, const Dim& b) {
  switch (operation) {
    case SizeOperation::kAdd:
      return a + b;
    case SizeOperation::kMul:
      return a * b;
    case SizeOperation::kFloorDiv:
      return FloorDiv(a, b);
    case SizeOperation::kMin:
      return Min(a, b);
    default:
      return Max(a, b);
  }
}

void CollectVariables(const Dim& dim, std::vector<Dim>& variables) {
  if (dim.is_fixed()) return;
  std::vector<Dim> pending = {dim};
  std::unordered_set<Dim, DimHash> seen;
  while (!pending.empty()) {
    const Polynomial sum(pending.back());
    pending.pop_back();
    for (const Term& term : sum.terms()) {
      for (const Polynomial::Atom& factor : term.factors) {
        const Dim atom = Polynomial::DimOf({1, {factor}});
        if (!seen.insert(atom).second) continue;
        if (atom.variable() == nullptr) {
          pending.insert(pending.end(), {factor->right, factor->left});
        } else if (std::ranges::count(variables, atom) == 0) {
          variables.push_back(atom);
        }
      }
    }
  }
}

void Substitution::Set(const Dim& variable, Dim replacement) {
  variables_.insert_or_assign(variable, std::move(replacement));
  known_.clear();
}

Dim Substitution::operator()(const Dim& dim) {
  if (dim.is_fixed()) return dim;
  if (const auto found = known_.find(dim); found != known_.end()) return found->second;
  if (dim.variable() != nullptr) return Has(dim) ? variables_.at(dim) : dim;
  const Dim::Step step = dim.Split();
  const Dim left = (*this)(step.left);
  const Dim right = (*this)(step.right);
  return known_[dim] = Apply(step.operation, left, right);
}

}  // namespace omlite
