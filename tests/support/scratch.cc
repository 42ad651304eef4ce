#include "omlite/tests/support/scratch.h"

#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "omlite/tests/support/paths.h"

namespace omlite::test {

Scratch::Scratch() : path_(std::filesystem::temp_directory_path() / "omlite-test-XXXXXX") {
  REQUIRE(mkdtemp(path_.data()) != nullptr);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string Scratch::Write(std::string_view name, std::string_view bytes) const {
  std::ofstream file(*this / name, std::ios::binary);
  file << bytes;
  REQUIRE(file.flush().good());
  return *this / name;
}

std::string Scratch::Read(std::string_view name) const {
  std::ifstream file(*this / name, std::ios::binary);
  REQUIRE_MESSAGE(file.is_open(), "there is no ", std::string(name));
  return {std::istreambuf_iterator<char>(file), {}};
}

std::vector<std::string> Scratch::List() const {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(path_))
    names.push_back(entry.path().filename());
  std::sort(names.begin(), names.end());
  return names;
}

Scratch::Outcome Scratch::Run(const std::vector<std::string>& words, const std::string& setup) const {
  const Scratch streams;
  // Paths and words reach the shell as arguments, never as its text.
  std::vector<std::string> command = {
      "sh",
      "-c",
      "cd \"$0\" && exec >\"$1\" 2>\"$2\" && shift 2\n" + setup + "\nexec \"$@\"",
      path_,
      streams / "out",
      streams / "err",
      BuildPath("bin/" + words[0])};
  command.insert(command.end(), words.begin() + 1, words.end());
  std::vector<char*> argv(command.size() + 1);
  std::transform(command.begin(), command.end(), argv.begin(), [](std::string& word) { return word.data(); });
  const pid_t child = fork();
  if (child == 0) _exit(execv("/bin/sh", argv.data()));
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), streams.Read("out"),
          streams.Read("err")};
}

std::string Scratch::MustRun(const std::vector<std::string>& words) const {
  const Outcome outcome = Run(words);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  return outcome.out;
}

void Scratch::CheckRefuses(const std::vector<std::string>& words, int status, std::string_view reason) const {
  const Outcome outcome = Run(words);
  CHECK_MESSAGE(outcome.status == status, words.back(), ": ", outcome.err);
  CheckHas(outcome.err, reason);
}

void CheckHas(const std::string& text, std::string_view words) {
  CHECK_MESSAGE(text.find(words) != std::string::npos, "wanted '", std::string(words), "' in '", text, "'");
}

}  // namespace omlite::test
