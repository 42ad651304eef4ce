// A Dim as text, and back.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "omlite/base/polynomial.h"

namespace omlite {
namespace {

bool IsWordLetter(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_' || letter == '.';
}

std::string NameText(const std::string& name) {
  const bool plain = !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
                     std::ranges::all_of(name, IsWordLetter);
  if (plain) return name;
  std::string text = "'";
  for (const unsigned char letter : name)
    text +=
        letter >= ' ' && letter <= '~' && letter != '\'' && letter != '"' ? static_cast<char>(letter) : '?';
  return text + '\'';
}

std::string Grouped(const Dim& dim) {
  return dim.variable() != nullptr || (dim.is_fixed() && dim.value() >= 0) ? ToString(dim)
                                                                           : '(' + ToString(dim) + ')';
}

/// `alone`: it is all of its term.
std::string AtomText(const Polynomial::Atom& atom, bool alone) {
  switch (atom->operation) {
    case SizeOperation::kVariable:
      return NameText(atom->variable.name);
    case SizeOperation::kMul:
      return fmt::format("{}*{}", Grouped(atom->left), Grouped(atom->right));
    case SizeOperation::kFloorDiv:
      return fmt::format(fmt::runtime(alone ? "{}/{}" : "({}/{})"), Grouped(atom->left),
                         Grouped(atom->right));
    default:
      return fmt::format("{}({},{})", atom->operation == SizeOperation::kMin ? "min" : "max",
                         ToString(atom->left), ToString(atom->right));
  }
}

class DimReader {
 public:
  using Find = std::function<std::optional<Dim>(std::string_view)>;
  DimReader(std::string_view text, const Find& find) : rest_(text), find_(find) {}

  std::optional<Dim> Read() {
    const Dim dim = Sum(0);
    SkipSpaces();
    return failed_ || !rest_.empty() ? std::nullopt : std::optional(dim);
  }

 private:
  static constexpr int kMostNesting = 64;

  Dim Sum(int depth) {
    Dim sum = Skip('-') ? -Term(depth) : Term(depth);
    while (!failed_) {
      const bool adds = Skip('+');
      if (!adds && !Skip('-')) break;
      sum += adds ? Term(depth) : -Term(depth);
    }
    return sum;
  }

  Dim Term(int depth) {
    Dim product = Factor(depth);
    while (!failed_) {
      const bool multiplies = Skip('*');
      if (!multiplies && !Skip('/')) break;
      product = multiplies ? product * Factor(depth) : FloorDiv(product, Factor(depth));
      failed_ |= product.weight() > kMaxDimWeight;
    }
    return product;
  }

  Dim Factor(int depth) {
    if (depth > kMostNesting) return Fail();
    if (Skip('(')) return Before(')', depth);
    if (Skip('\'')) {
      const std::string_view name = Take(rest_.find('\''));
      return Skip('\'') ? Named(name) : Fail();
    }
    const std::string_view word = Take(std::ranges::find_if_not(rest_, IsWordLetter) - rest_.begin());
    if ((word == "min" || word == "max") && Skip('(')) {
      const Dim first = Before(',', depth);
      return Apply(word == "min" ? SizeOperation::kMin : SizeOperation::kMax, first, Before(')', depth));
    }
    int64_t number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    return error == std::errc() && end == word.data() + word.size() ? number : Named(word);
  }

  Dim Before(char mark, int depth) {
    const Dim dim = Sum(depth + 1);
    return Skip(mark) ? dim : Fail();
  }

  Dim Named(std::string_view name) {
    const std::optional<Dim> found = name.empty() ? std::nullopt : find_(name);
    return found ? *found : Fail();
  }

  Dim Fail() {
    failed_ = true;
    return 0;
  }

  std::string_view Take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void SkipSpaces() { Take(rest_.find_first_not_of(' ')); }

  bool Skip(char mark) {
    SkipSpaces();
    return rest_.starts_with(mark) && !Take(1).empty();
  }

  std::string_view rest_;
  const Find& find_;
  bool failed_ = false;
};

}  // namespace

std::string ToString(const Dim& dim) {
  constexpr int64_t kMostShown = 400;
  if (dim.is_fixed()) return std::to_string(dim.value());
  if (dim.weight() > kMostShown) return "...";
  std::string text;
  for (const Polynomial sum(dim); const auto& [coefficient, factors] : sum.terms()) {
    std::string term = std::to_string(coefficient).substr(coefficient < 0 ? 1 : 0);
    if (term == "1" && !factors.empty()) term.clear();
    for (const Polynomial::Atom& factor : factors)
      term += (term.empty() ? "" : "*") + AtomText(factor, term.empty() && factors.size() == 1);
    text += (coefficient < 0 ? "-" : text.empty() ? "" : "+") + term;
  }
  return text;
}

std::optional<Dim> ParseDim(std::string_view text,
                            const std::function<std::optional<Dim>(std::string_view)>& find) {
  return DimReader(text, find).Read();
}

}  // namespace omlite
