#pragma once

// Text for people. Whatever came from a model or a file goes through Escape before it is shown.

#include <fmt/core.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "omlite/base/data_type.h"
#include "omlite/base/text.h"

namespace omlite::tools {

/// To standard output. A failure shows when the program ends.
void Write(std::string_view text);

template <typename... Args>
void Print(fmt::format_string<Args...> format, Args&&... arguments) {
  Write(fmt::vformat(format, fmt::make_format_args(arguments...)));
}

std::string Join(const std::vector<std::string>& words, std::string_view separator = ", ");
/// "a, b and 3 more".
std::string JoinSome(std::vector<std::string> words, size_t most);
/// "1 task", "2 tasks".
std::string Plural(int64_t count, std::string_view noun);
/// "812 B", "8.03 MB": powers of 1000.
std::string FormatBytes(int64_t bytes);
/// "812", "4.09 G".
std::string FormatCount(double count);
/// "f32[1,3,8]".
std::string FormatType(DataType dtype, std::span<const int64_t> shape);
/// How a model's tasks and multiply-adds divide between the engines.
std::string FormatTasks(int64_t core_tasks, int64_t cpu_tasks, int64_t core_macs, int64_t macs);

/// Prints rows with their columns aligned and their cells escaped.
void PrintTable(const std::vector<std::vector<std::string>>& rows, std::string_view indent = "");

}  // namespace omlite::tools
