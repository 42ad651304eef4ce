#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace omlite::test {

/// A temporary folder that goes, with all that is in it, when the object does.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

  /// Returns the file's path.
  std::string Write(std::string_view name, std::string_view bytes) const;
  std::string Read(std::string_view name) const;
  /// The names at its top, sorted.
  std::vector<std::string> List() const;

  struct Outcome {
    int status = 0;  ///< The exit status, or minus the signal.
    std::string out;
    std::string err;
  };

  /// Runs a program of build/bin with this as its current folder. `setup` is shell text to run before it.
  Outcome Run(const std::vector<std::string>& words, const std::string& setup = "") const;
  /// The same, and ends the test unless it succeeds. Returns its standard output.
  std::string MustRun(const std::vector<std::string>& words) const;
  /// Checks that it ends with `status` and says `reason` on standard error.
  void CheckRefuses(const std::vector<std::string>& words, int status, std::string_view reason) const;

 private:
  std::string path_;
};

/// Checks that `text` holds `words`.
void CheckHas(const std::string& text, std::string_view words);

}  // namespace omlite::test
