// Einsum, as matrix products of the operands from left to right.

#include <algorithm>
#include <cctype>
#include <map>

#include "omlite/importers/operator_table.h"

namespace omlite::importer {
namespace {

/// A letter's code, or a negative number for an axis under "...", counted from the last of those.
using Subscripts = Ints;

bool HasLabel(const Subscripts& labels, int64_t label) { return std::ranges::count(labels, label) > 0; }

Subscripts Joined(Subscripts a, const Subscripts& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

/// Those of `labels` that are, or are not, in `others`.
Subscripts Filtered(Subscripts labels, const Subscripts& others, bool shared) {
  std::erase_if(labels, [&](int64_t label) { return HasLabel(others, label) != shared; });
  return labels;
}

/// The labels of `text`, whose "..." stands for `hidden` axes.
Subscripts ReadLabels(std::string_view text, int64_t hidden) {
  const size_t dots = text.find("...");
  Subscripts labels;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (at == dots) {
      labels = Joined(labels, AxisRange(-hidden, 0));
      at += 2;
      continue;
    }
    Require((letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'),
            "the term {} may hold only letters and one '...'", Quote(text));
    labels.push_back(letter);
  }
  return labels;
}

class Contraction {
 public:
  explicit Contraction(Builder& b) : b_(b) {}

  void AddOperand(Value value, std::string_view text) {
    const int64_t hidden = text.find("...") == text.npos ? 0 : b_.rank(value) + 3 - std::ssize(text);
    const Subscripts labels = ReadLabels(text, hidden);
    Require(std::ssize(labels) == b_.rank(value), "the term {} does not suit {}", Quote(text),
            ToString(b_.type(value)));
    hidden_ = std::max(hidden_, hidden);
    mentions_ = Joined(mentions_, labels);
    // An axis of size 1 broadcasts, which is the same as not having it.
    Term term{value, {}};
    Dims own;
    for (int64_t axis = 0; axis < std::ssize(labels); ++axis) {
      const Dim size = b_.dim(value, axis);
      Dim& known = sizes_.try_emplace(labels[axis], 1).first->second;
      if (size == 1) continue;
      Require(known == 1 || MayEqual(known, size), "axis {} of {} must have size {}", axis,
              ToString(b_.type(value)), known);
      if (known == 1) known = size;
      term.labels.push_back(labels[axis]);
      own.push_back(size);
    }
    term.value = b_.Conform(b_.Reshape(value, own), SizesOf(term.labels), "an operand");
    terms_.push_back(TakeDiagonals(std::move(term)));
  }

  /// The axes under "...", then the letters that are used once, in order.
  Subscripts ImplicitResult() const {
    Subscripts labels;
    for (const auto& [label, size] : sizes_) {
      if (label < 0 || std::ranges::count(mentions_, label) == 1) labels.push_back(label);
    }
    return labels;
  }

  Subscripts ExplicitResult(std::string_view text) const {
    Subscripts labels = ReadLabels(text, hidden_);
    for (const int64_t label : labels) {
      Require(sizes_.contains(label) && std::ranges::count(labels, label) == 1,
              "the result {} must use letters of the operands, each once", Quote(text));
    }
    return labels;
  }

  Value Compute(const Subscripts& result) {
    Term total = terms_[0];
    for (size_t i = 1; i < terms_.size(); ++i) {
      Subscripts needed = result;
      for (size_t later = i + 1; later < terms_.size(); ++later)
        needed = Joined(needed, terms_[later].labels);
      const Term left = SumAllBut(total, Joined(needed, terms_[i].labels));
      total = Multiply(left, SumAllBut(terms_[i], Joined(needed, left.labels)), needed);
    }
    total = SumAllBut(total, result);
    return b_.Reshape(Arranged(total, Filtered(result, total.labels, true)), SizesOf(result));
  }

 private:
  struct Term {
    Value value;
    Subscripts labels;
  };

  Dims SizesOf(const Subscripts& labels) const {
    Dims sizes;
    for (const int64_t label : labels) sizes.push_back(sizes_.at(label));
    return sizes;
  }

  Value Arranged(const Term& term, const Subscripts& order) {
    Ints perm;
    for (const int64_t label : order)
      perm.push_back(std::ranges::find(term.labels, label) - term.labels.begin());
    return b_.Transpose(term.value, perm);
  }

  Term TakeDiagonals(Term term) {
    Subscripts& labels = term.labels;
    for (int64_t second = 1; second < std::ssize(labels); ++second) {
      const int64_t label = labels[second];
      const int64_t first = std::ranges::find(labels, label) - labels.begin();
      if (first == second) continue;
      const int64_t size = b_.Fixed(sizes_.at(label), "the size of a diagonal");
      const Value adjacent = b_.MoveAxis(term.value, second, first + 1);
      labels.erase(labels.begin() + second--);
      Dims merged = SizesOf(labels);
      merged[first] *= size;
      term.value = b_.Slice(b_.Reshape(adjacent, merged), first, 0, size, size + 1);
    }
    return term;
  }

  Term SumAllBut(const Term& term, const Subscripts& needed) {
    Ints axes;
    for (int64_t axis = 0; axis < std::ssize(term.labels); ++axis) {
      if (!HasLabel(needed, term.labels[axis])) axes.push_back(axis);
    }
    const Subscripts kept = Filtered(term.labels, needed, true);
    return {b_.Reshape(b_.Reduce(ReduceKind::kSum, term.value, axes), SizesOf(kept)), kept};
  }

  /// `term` as [batch..., rows, columns].
  Value AsMatrices(const Term& term, const Subscripts& batch, const Subscripts& rows,
                   const Subscripts& columns) {
    Dims shape = SizesOf(batch);
    shape.insert(shape.end(), {Product(SizesOf(rows)), Product(SizesOf(columns))});
    return b_.Reshape(Arranged(term, Joined(Joined(batch, rows), columns)), shape);
  }

  Term Multiply(const Term& left, const Term& right, const Subscripts& needed) {
    const Subscripts shared = Filtered(left.labels, right.labels, true);
    const Subscripts batch = Filtered(shared, needed, true);
    const Subscripts summed = Filtered(shared, needed, false);
    const Subscripts rows = Filtered(left.labels, shared, false);
    const Subscripts columns = Filtered(right.labels, shared, false);
    const Value x = AsMatrices(left, batch, rows, summed);
    const Value y = AsMatrices(right, batch, summed, columns);
    const Value product = summed.empty() ? b_.Mul(x, y) : b_.Cast(b_.MatMul(x, y), b_.dtype(x));
    const Subscripts labels = Joined(Joined(batch, rows), columns);
    return {b_.Reshape(product, SizesOf(labels)), labels};
  }

  Builder& b_;
  std::vector<Term> terms_;
  std::map<int64_t, Dim> sizes_;
  Subscripts mentions_;
  int64_t hidden_ = 0;
};

Values Contract(Context& c) {
  constexpr size_t kMostOperands = 64;
  std::string equation = c.String("equation");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  std::string_view terms = std::string_view(equation).substr(0, arrow);
  if (c.input_count() > kMostOperands) Refuse(Code::kLimitExceeded, "it has over {} operands", kMostOperands);
  Require(static_cast<size_t>(std::ranges::count(terms, ',')) + 1 == c.input_count(),
          "the equation {} must have a term for each of the {} inputs", Quote(equation), c.input_count());
  Contraction contraction(c);
  for (const Value operand : c.inputs()) {
    const std::string_view term = terms.substr(0, terms.find(','));
    contraction.AddOperand(operand, term);
    terms.remove_prefix(std::min(term.size() + 1, terms.size()));
  }
  return {contraction.Compute(arrow == equation.npos
                                  ? contraction.ImplicitResult()
                                  : contraction.ExplicitResult(equation.substr(arrow + 2)))};
}

/// Whether the equation has two terms, and no letter that only one of them has is summed.
bool IsOneProduct(Context& c) {
  const std::string equation = c.String("equation");
  const bool implicit = equation.find("->") == std::string::npos;
  return c.input_count() == 2 && std::ranges::none_of(equation, [&](char letter) {
           return !implicit && std::isalpha(static_cast<unsigned char>(letter)) != 0 &&
                  std::ranges::count(equation, letter) == 1;
         });
}

Values Einsum(Context& c) { return IsOneProduct(c) ? Contract(c) : InF32<Contract>(c); }

constexpr Row kEinsumRows[] = {{"Einsum", 12, Einsum}};

}  // namespace

Rows EinsumRows() { return kEinsumRows; }

}  // namespace omlite::importer
