#include "omlite/tools/cli/values.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "omlite/base/error.h"

namespace omlite::tools {
namespace {

template <typename T>
std::optional<T> ParseNumber(std::string_view text) {
  T number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

Result<int64_t> ParseWholeNumber(std::string_view flag, std::string_view word) {
  if (const std::optional<int64_t> number = ParseInteger(word)) return *number;
  return Error(Code::kInvalidArgument, "{}: '{}' is not a whole number", flag, word);
}

Result<std::vector<std::string>> SplitNumbers(std::string_view flag, std::string_view text) {
  std::vector<std::string> words = Split(text, ',');
  // A comma at the end is harmless; any other without a number before it hides one that was forgotten.
  if (std::count(text.begin(), text.end(), ',') > std::ssize(words) - (Trim(text).ends_with(',') ? 0 : 1) &&
      !Trim(text).empty())
    return Error(Code::kInvalidArgument, "{}: a number is missing in '{}'", flag, text);
  return words;
}

/// "32~960" or "32".
Result<DimensionRange> ParseRange(std::string_view flag, std::string name, std::string_view text) {
  const size_t tilde = text.find('~');
  const std::optional<int64_t> low = ParseInteger(text.substr(0, tilde));
  const std::optional<int64_t> high =
      tilde == std::string_view::npos ? low : ParseInteger(text.substr(tilde + 1));
  if (!low || !high || *low < 0 || *high < 0)
    return Error(Code::kInvalidArgument, "{}: '{}' is neither a size nor a range of sizes, such as 1~512",
                 flag, text);
  if (*low > *high)
    return Error(Code::kInvalidArgument, "{}: the range '{}' is empty; write it as {}~{}", flag, text, *high,
                 *low);
  return DimensionRange{std::move(name), *low, *high};
}

Status AddShape(std::string_view flag, std::string_view item, RangedShapes& parsed) {
  const size_t colon = item.rfind(':');
  if (colon == std::string_view::npos)
    return Error(Code::kInvalidArgument, "{}: '{}' has no colon; write it like \"image:1,3,224,224\"", flag,
                 item);
  const std::string name(Trim(item.substr(0, colon)));
  if (std::ranges::count(parsed.shapes, name, &InputShape::name) != 0)
    return Error(Code::kInvalidArgument, "{}: '{}' is given twice", flag, name);
  std::string_view sizes = Trim(item.substr(colon + 1));
  if (sizes.starts_with('[') && sizes.ends_with(']')) sizes = sizes.substr(1, sizes.size() - 2);
  OMLITE_ASSIGN(const std::vector<std::string> words, SplitNumbers(flag, sizes));
  Shape shape(words.size(), -1);
  for (size_t axis = 0; axis < words.size(); ++axis) {
    if (words[axis].find('~') != std::string::npos) {
      OMLITE_ASSIGN(parsed.ranges.emplace_back(),
                    ParseRange(flag, fmt::format("{}:{}", name, axis), words[axis]));
      continue;
    }
    OMLITE_ASSIGN(shape[axis], ParseWholeNumber(flag, words[axis]));
    if (shape[axis] < -1) return Error(Code::kInvalidArgument, "{}: '{}' has a negative size", flag, item);
  }
  parsed.shapes.push_back({name, std::move(shape)});
  return Ok();
}

}  // namespace

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpaces = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find(separator));
    if (!Trim(part).empty()) parts.emplace_back(Trim(part));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return parts;
}

std::optional<int64_t> ParseInteger(std::string_view text) { return ParseNumber<int64_t>(Trim(text)); }

std::optional<double> ParseReal(std::string_view text) {
  const std::optional<double> number = ParseNumber<double>(Trim(text));
  return number && std::isfinite(*number) ? number : std::nullopt;
}

Result<Ints> ParseIntegers(std::string_view flag, std::string_view text) {
  OMLITE_ASSIGN(const std::vector<std::string> words, SplitNumbers(flag, text));
  Ints numbers;
  for (const std::string& word : words) {
    OMLITE_ASSIGN(numbers.emplace_back(), ParseWholeNumber(flag, word));
  }
  return numbers;
}

Result<std::vector<InputShape>> ParseInputShapes(std::string_view text) {
  OMLITE_ASSIGN(RangedShapes parsed, ParseRangedShapes("--input_shape", text));
  if (parsed.ranges.empty()) return std::move(parsed.shapes);
  return Error(Code::kInvalidArgument,
               "--input_shape: '{}' has a range, but a run needs one size for each axis", text);
}

Result<RangedShapes> ParseRangedShapes(std::string_view flag, std::string_view text) {
  RangedShapes parsed;
  while (!text.empty()) {
    // A semicolon before the first colon is part of the name.
    const size_t start = std::min(text.find_first_not_of(" \t\r\n;"), text.size());
    const size_t end = std::min(text.find(';', text.find(':')), text.size());
    const std::string_view item = Trim(text.substr(start, end - start));
    text.remove_prefix(end);
    if (!item.empty()) OMLITE_TRY(AddShape(flag, item, parsed));
  }
  return parsed;
}

Result<std::vector<DimensionRange>> ParseDimensions(const std::vector<std::string>& words) {
  std::vector<DimensionRange> ranges;
  for (const std::string& word : words) {
    const size_t equals = word.rfind('=');
    if (equals == std::string::npos || equals == 0)
      return Error(Code::kInvalidArgument, "--dim: '{}' is not a name, '=' and a size; write it like batch=4",
                   word);
    OMLITE_ASSIGN(DimensionRange range, ParseRange("--dim", word.substr(0, equals), word.substr(equals + 1)));
    if (std::ranges::count(ranges, range.name, &DimensionRange::name) != 0)
      return Error(Code::kInvalidArgument, "--dim: '{}' is given twice", range.name);
    ranges.push_back(std::move(range));
  }
  return ranges;
}

}  // namespace omlite::tools
