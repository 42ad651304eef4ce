#include "program.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <new>

namespace sample {
namespace {

omlite::Result<std::vector<float>> ParseNumbers(const std::string& flag, const std::string& text,
                                                size_t most) {
  std::vector<float> numbers;
  const char* end = text.c_str() + text.size();
  for (const char* next = text.c_str(); next <= end; ++next) {
    const auto parsed = std::from_chars(next + std::strspn(next, " "), end, numbers.emplace_back());
    next = parsed.ptr;
    if (parsed.ec != std::errc() || (next != end && *next != ',') || !std::isfinite(numbers.back()) ||
        numbers.size() > most)
      return Failure(flag + " takes " + (most == 1 ? "a number" : "a number for each channel") + ", not '" +
                     text + "'");
  }
  return numbers;
}

omlite::Result<Arguments> ParseArguments(const Program& program, const std::vector<std::string>& words) {
  Arguments arguments;
  for (size_t i = 0; i < words.size(); ++i) {
    if (!words[i].starts_with("--")) {
      arguments.words.push_back(words[i]);
      continue;
    }
    const size_t equals = words[i].find('=');
    const std::string flag = words[i].substr(0, equals);
    if (!program.flags.contains(flag)) return Failure("there is no flag " + flag);
    if (equals == std::string::npos && ++i == words.size()) return Failure(flag + " needs a value");
    const std::string value = equals == std::string::npos ? words[i] : words[i].substr(equals + 1);
    OMLITE_ASSIGN(arguments.flags[flag], ParseNumbers(flag, value, program.flags.at(flag)));
  }
  if (arguments.words.size() < program.least_words) return Failure("too few arguments");
  if (arguments.words.size() > program.most_words) return Failure("too many arguments");
  return arguments;
}

}  // namespace

float Arguments::Number(const std::string& flag, float otherwise) const {
  return flags.contains(flag) ? flags.at(flag)[0] : otherwise;
}

int Main(const Program& program, int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 1 && (words[0] == "--help" || words[0] == "-h")) {
    std::fputs(program.usage, stdout);
    return 0;
  }
  const auto arguments = ParseArguments(program, words);
  if (!arguments) {
    std::fprintf(stderr, "%s\n%s", omlite::Escape(arguments.message()).c_str(), program.usage);
    return 2;
  }
  omlite::Status status = program.run(*arguments);
  if ((std::fflush(stdout) != 0 || std::ferror(stdout) != 0) && status)
    status = Failure(std::string("cannot write to standard output: ") + std::strerror(errno));
  if (!status) std::fprintf(stderr, "%s\n", omlite::Escape(status.message()).c_str());
  return status ? 0 : 1;
} catch (const std::bad_alloc&) {
  std::fputs("out of memory\n", stderr);
  return 1;
}

omlite::Status Failure(const std::string& message) { return {omlite::Code::kInvalidArgument, message}; }

omlite::Result<std::string> ReadFile(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "rb");
  if (file == nullptr) return Failure("cannot open '" + path + "': " + std::strerror(errno));
  std::string bytes;
  char chunk[1 << 16];
  while (std::feof(file) == 0 && std::ferror(file) == 0)
    bytes.append(chunk, std::fread(chunk, 1, sizeof chunk, file));
  const int error = std::ferror(file) != 0 ? errno : 0;
  std::fclose(file);
  if (error != 0) return Failure("cannot read '" + path + "': " + std::strerror(error));
  return bytes;
}

}  // namespace sample
