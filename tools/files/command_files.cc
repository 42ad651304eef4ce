#include "omlite/tools/files/command_files.h"

#include <sys/stat.h>

#include "omlite/base/error.h"
#include "omlite/base/text.h"
#include "omlite/importers/external_files.h"

namespace omlite::tools {
namespace {

namespace fs = std::filesystem;

/// Where `path` will lead once its missing folders and files are made: "new/../x" leads to x.
fs::path FuturePlace(const fs::path& start, const fs::path& path, int& links_left) {
  fs::path place = start;
  for (const fs::path& part : path) {
    if (part.empty() || part == ".") continue;
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(place / part, not_a_link);
    if (!not_a_link && links_left-- > 0) {
      place = FuturePlace(place, target, links_left);
    } else {
      place = part == ".." ? place.parent_path() : place / part;
    }
  }
  return place;
}

}  // namespace

CommandFiles::Identity CommandFiles::IdentityOf(const std::string& path) {
  struct stat facts = {};
  if (stat(path.c_str(), &facts) == 0) return std::pair(facts.st_dev, facts.st_ino);
  int links_left = 40;  // as many as Linux follows
  std::error_code ignored;
  fs::path place = FuturePlace(fs::current_path(ignored), path, links_left);
  if (stat(place.c_str(), &facts) == 0) return std::pair(facts.st_dev, facts.st_ino);
  return place;
}

void CommandFiles::AddInput(const std::string& path) {
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored)) inputs_.emplace(IdentityOf(path), path);
}

void CommandFiles::AddOnnxModel(const std::string& path) {
  AddInput(path);
  models_.push_back(path);
}

void CommandFiles::AddInputFolder(const std::string& path) { folders_.push_back(path); }

void CommandFiles::AddIndirectInputs() {
  for (const std::string& model : std::exchange(models_, {}))
    for (const std::string& file : ListExternalFiles(model)) AddInput(file);
  constexpr auto kEverywhere =
      fs::directory_options::follow_directory_symlink | fs::directory_options::skip_permission_denied;
  for (const std::string& folder : std::exchange(folders_, {})) {
    std::error_code error;
    for (fs::recursive_directory_iterator entry(folder, kEverywhere, error), end; !error && entry != end;
         entry.increment(error)) {
      if (entry->path().filename().string().starts_with('.')) entry.disable_recursion_pending();
      AddInput(entry->path());
    }
  }
}

Status CommandFiles::ClaimOutput(const std::string& path) {
  const Identity identity = IdentityOf(path);
  if (!std::holds_alternative<fs::path>(identity)) AddIndirectInputs();
  if (const auto input = inputs_.find(identity); input != inputs_.end()) {
    return Error(Code::kInvalidArgument, "writing {} would replace the input {}; send the output elsewhere",
                 Quote(path), Quote(input->second));
  }
  if (const auto [other, is_new] = outputs_.emplace(identity, path); !is_new) {
    return Error(Code::kInvalidArgument, "the outputs {} and {} are the same file; give each its own",
                 Quote(other->second), Quote(path));
  }
  return Ok();
}

}  // namespace omlite::tools
