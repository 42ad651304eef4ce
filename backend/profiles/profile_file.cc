#include "omlite/backend/profiles/profile_file.h"

#include <toml++/toml.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "omlite/backend/isa/table.h"
#include "omlite/backend/profiles/fields.h"
#include "omlite/base/error.h"
#include "omlite/base/text.h"

namespace omlite {
namespace {

constexpr Code kBadProfile = Code::kInvalidArgument;
constexpr size_t kMaxProfileFileBytes = 1 << 20;

struct BuiltIn {
  std::string_view name;
  std::string_view text;
};

constexpr BuiltIn kBuiltIns[] = {
#include "omlite_built_in_profiles.inc"
};

bool SameIgnoringCase(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  return std::ranges::equal(a, b, {}, lower, lower);
}

Status BadValue(const toml::node& node, std::string_view key, std::string_view wanted) {
  return Error(kBadProfile, "line {}: {} must be {}", node.source().begin.line, Escape(key), wanted);
}

void SetName(std::string_view name, Profile& profile) {
  profile.name = {};
  name.copy(profile.name.data(), profile.name.size());
}

Status SetTypes(const toml::node& node, std::string_view key, Profile::TypeSet& types) {
  const char* wanted = R"(a list of types, such as ["f32", "f16"])";
  if (!node.is_array()) return BadValue(node, key, wanted);
  types.reset();
  for (const toml::node& item : *node.as_array()) {
    const auto type = DataTypeFromName(item.value_or(std::string_view()));
    if (!type) return BadValue(item, key, wanted);
    types.set(static_cast<size_t>(*type));
  }
  return Ok();
}

Status SetInstructions(const toml::node& node, Profile& profile) {
  const auto choice = node.value_or(std::string_view());
  if (choice != "all" && choice != "common") return BadValue(node, "instructions", R"("all" or "common")");
  for (const isa::InstructionInfo& info : isa::AllInstructions()) {
    profile.instructions[static_cast<size_t>(info.opcode)] = choice == "all" || !info.host_only;
  }
  return Ok();
}

Status SwitchInstructions(const toml::node& node, std::string_view key, Profile& profile) {
  const char* wanted = R"(a list of instructions, such as ["texp"])";
  if (!node.is_array()) return BadValue(node, key, wanted);
  for (const toml::node& item : *node.as_array()) {
    const isa::InstructionInfo* info = isa::FindInstruction(item.value_or(std::string_view()));
    if (info == nullptr) return BadValue(item, key, wanted);
    profile.instructions[static_cast<size_t>(info->opcode)] = key == "with_instructions";
  }
  return Ok();
}

isa::Pipe* FindPath(std::string_view key, Profile& profile) {
  for (size_t from = Index(isa::Space::kGlobal); from < isa::kSpaceCount; ++from) {
    for (size_t to = Index(isa::Space::kGlobal); to < isa::kSpaceCount; ++to) {
      if (key == fmt::format("paths.{}.{}", Name(static_cast<isa::Space>(from)),
                             Name(static_cast<isa::Space>(to)))) {
        return &profile.paths[from][to];
      }
    }
  }
  return nullptr;
}

Status SetValue(const std::string& key, const toml::node& node, Profile& profile) {
  if (key == "cube_types") return SetTypes(node, key, profile.cube_types);
  if (key == "vector_types") return SetTypes(node, key, profile.vector_types);
  if (key == "instructions") return SetInstructions(node, profile);
  if (key == "with_instructions" || key == "without_instructions") {
    return SwitchInstructions(node, key, profile);
  }
  if (key == "name") {
    if (!node.is_string()) return BadValue(node, key, "a string");
    SetName(node.as_string()->get(), profile);
  } else if (key == "in_order" || key == "in_place") {
    if (!node.is_boolean()) return BadValue(node, key, "true or false");
    (key == "in_order" ? profile.in_order : profile.in_place) = node.as_boolean()->get();
  } else if (const auto field = FindField(profile, key)) {
    if (!node.is_integer()) return BadValue(node, key, "a whole number");
    *field->value = node.as_integer()->get();
  } else if (isa::Pipe* path = key.starts_with("paths.") ? FindPath(key, profile) : nullptr) {
    const auto pipe = isa::FindPipe(node.value_or(std::string_view()));
    if (!pipe) return BadValue(node, key, R"("mte1", "mte2", "mte3", "fix", "v" or "none")");
    *path = *pipe;
  } else {
    return Error(kBadProfile, "line {}: a profile has no key '{}'; docs/chips.md lists the keys",
                 node.source().begin.line, Escape(key));
  }
  return Ok();
}

/// Keys come in alphabetical order, so "instructions" is set before its exceptions.
Status ApplyTable(const toml::table& table, const std::string& prefix, Profile& profile) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    OMLITE_TRY(node.is_table() ? ApplyTable(*node.as_table(), key + ".", profile)
                               : SetValue(key, node, profile));
  }
  return Ok();
}

/// Generated kernels order their work by flags and barriers only where these pipes have their usual jobs.
Status CheckPipesCanBeOrdered(const Profile& profile) {
  using enum isa::Space;
  using isa::Pipe;
  struct Job {
    isa::Space from, to;
    Pipe pipe, other_pipe;
  };
  constexpr Job kJobs[] = {{kL1, kL0A, Pipe::kMte1},
                           {kL1, kL0B, Pipe::kMte1},
                           {kL1, kBias, Pipe::kMte1},
                           {kL0C, kUb, Pipe::kVector, Pipe::kFix},
                           {kUb, kUb, Pipe::kVector}};
  if (profile.in_order) return Ok();
  if (profile.in_place) return Error(kBadProfile, "in_place needs in_order = true");
  for (const auto& [from, to, pipe, other_pipe] : kJobs) {
    const Pipe given = profile.path(from, to);
    if (given == Pipe::kNone || given == pipe || given == other_pipe) continue;
    return Error(kBadProfile, "paths.{}.{} cannot be on {} unless in_order is true; use {}", Name(from),
                 Name(to), Name(given), Name(pipe));
  }
  return Ok();
}

Result<Profile> Amended(Profile profile, const toml::table& table) {
  OMLITE_TRY(ApplyTable(table, "", profile));
  OMLITE_TRY(CheckProfile(profile));
  OMLITE_TRY(CheckPipesCanBeOrdered(profile));
  return profile;
}

/// A built-in file also lists its real chips, each with the values in which it differs.
struct Family {
  toml::table common;
  toml::table chips;
};

Family ReadFamily(const BuiltIn& built_in) {
  Family family{toml::parse(built_in.text), {}};
  if (toml::table* chips = family.common["chips"].as_table()) family.chips = std::move(*chips);
  family.common.erase("chips");
  return family;
}

Result<Profile> NamedProfile(std::string_view name) {
  for (const BuiltIn& built_in : kBuiltIns) {
    if (SameIgnoringCase(name, built_in.name)) return Amended({}, ReadFamily(built_in).common);
  }
  std::string chips;
  for (const BuiltIn& built_in : kBuiltIns) {
    const Family family = ReadFamily(built_in);
    for (const auto& [chip, changes] : family.chips) {
      chips += fmt::format(" {},", chip.str());
      if (!SameIgnoringCase(name, chip.str())) continue;
      OMLITE_ASSIGN(Profile profile, Amended({}, family.common));
      SetName(chip.str(), profile);
      return Amended(profile, *changes.as_table());
    }
  }
  std::string profiles;
  for (const std::string& built_in : BuiltInProfiles()) profiles += fmt::format(" {},", built_in);
  return Error(kBadProfile, "there is no profile '{}'; choose{}{} or a file of your own that ends in .toml",
               Escape(name), profiles, chips);
}

Result<std::string> ReadProfileText(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  std::string text(kMaxProfileFileBytes + 1, '\0');
  if (file) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0) return Error(Code::kIo, "{}", std::strerror(errno));
  if (text.size() > kMaxProfileFileBytes) return Error(kBadProfile, "the file is too large for a profile");
  return text;
}

}  // namespace

Result<Profile> ParseProfile(std::string_view text) {
  OMLITE_ASSIGN(const std::string decoded, DecodeText(text));
  toml::table table;
  try {
    table = toml::parse(decoded);
  } catch (const toml::parse_error& error) {
    return Error(kBadProfile, "line {}: {}", error.source().begin.line, Escape(error.description()));
  }
  if (table.empty()) return Error(kBadProfile, "it is empty; start it with a line such as base = \"a2a3\"");
  Profile profile;
  if (const toml::node* base = table.get("base")) {
    if (!base->is_string()) return BadValue(*base, "base", "the name of a built-in profile or chip");
    OMLITE_ASSIGN(profile, NamedProfile(base->as_string()->get()));
    table.erase("base");
  }
  table.erase("chips");  // so that a copy of a built-in file works
  SetName("custom", profile);
  return Amended(profile, table);
}

Result<Profile> LoadProfile(std::string_view soc_version) {
  const std::string_view extension = soc_version.substr(std::min(soc_version.rfind('.'), soc_version.size()));
  if (!SameIgnoringCase(extension, ".toml")) return NamedProfile(soc_version);
  const auto text = ReadProfileText(std::string(soc_version));
  const auto profile = text ? ParseProfile(*text) : text.status();
  return profile ? profile : At(fmt::format("profile {}", Escape(soc_version)), profile.status());
}

std::vector<std::string> BuiltInProfiles() {
  std::vector<std::string> names = {"host"};
  for (const BuiltIn& built_in : kBuiltIns) {
    if (built_in.name != names[0]) names.emplace_back(built_in.name);
  }
  return names;
}

std::vector<std::string> ChipsOf(std::string_view built_in) {
  std::vector<std::string> names;
  for (const BuiltIn& candidate : kBuiltIns) {
    if (candidate.name != built_in) continue;
    const Family family = ReadFamily(candidate);
    for (const auto& [chip, changes] : family.chips) names.emplace_back(chip.str());
  }
  return names;
}

}  // namespace omlite
