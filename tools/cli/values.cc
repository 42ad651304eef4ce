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
  const std::vector<std::string> words = Split(text, ',');
  // A comma at the end is harmless; any other without a number before it hides one that was forgotten.
  if (std::count(text.begin(), text.end(), ',') > std::ssize(words) - (Trim(text).ends_with(',') ? 0 : 1) &&
      !Trim(text).empty())
    return Error(Code::kInvalidArgument, "{}: a number is missing in '{}'", flag, text);
  Ints numbers;
  for (const std::string& word : words) {
    const std::optional<int64_t> number = ParseInteger(word);
    if (!number) return Error(Code::kInvalidArgument, "{}: '{}' is not a whole number", flag, word);
    numbers.push_back(*number);
  }
  return numbers;
}

Result<std::vector<InputShape>> ParseInputShapes(std::string_view text) {
  std::vector<InputShape> shapes;
  while (!text.empty()) {
    // A semicolon before the first colon is part of the name.
    const size_t start = std::min(text.find_first_not_of(" \t\r\n;"), text.size());
    const size_t end = std::min(text.find(';', text.find(':')), text.size());
    const std::string item(Trim(text.substr(start, end - start)));
    text.remove_prefix(end);
    if (item.empty()) continue;
    const size_t colon = item.rfind(':');
    if (colon == std::string::npos)
      return Error(Code::kInvalidArgument,
                   "--input_shape: '{}' has no colon; write it like \"image:1,3,224,224\"", item);
    const std::string name(Trim(item.substr(0, colon)));
    if (item.find('~', colon) != std::string::npos)
      return Error(Code::kInvalidArgument,
                   "--input_shape: '{}' has a range; write -1 there, and list the sizes with --dynamic_dims",
                   item);
    OMLITE_ASSIGN(Shape shape, ParseIntegers("--input_shape", item.substr(colon + 1)));
    if (std::any_of(shape.begin(), shape.end(), [](int64_t size) { return size < -1; }))
      return Error(Code::kInvalidArgument, "--input_shape: '{}' has a negative size", item);
    if (std::any_of(shapes.begin(), shapes.end(),
                    [&](const InputShape& known) { return known.name == name; }))
      return Error(Code::kInvalidArgument, "--input_shape: '{}' is given twice", name);
    shapes.push_back({name, std::move(shape)});
  }
  return shapes;
}

}  // namespace omlite::tools
