// Runs offline models on stored inputs, on every SIMD target of this CPU, and compares with stored outputs.
// It needs only the runtime, so it builds for any board. docs/building.md describes the folders that it
// reads.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include <omlite/base/narrow_float.h>
#include <omlite/runtime.h>

#include "least_stack.h"

namespace {

namespace fs = std::filesystem;
using omlite::Code;
using omlite::DataType;
using omlite::Errorf;
using omlite::Status;

/// The contents of `stem`_0.bin, `stem`_1.bin and so on.
std::vector<std::string> ReadNumbered(const fs::path& folder, const std::string& stem) {
  std::vector<std::string> files;
  while (const std::ifstream file{folder / (stem + "_" + std::to_string(files.size()) + ".bin")}) {
    std::ostringstream bytes;
    bytes << file.rdbuf();
    files.push_back(bytes.str());
  }
  return files;
}

template <typename T>
T ElementAt(const void* data, size_t index) {
  T value;
  std::memcpy(&value, static_cast<const char*>(data) + (index * sizeof value), sizeof value);
  return value;
}

double FloatAt(DataType type, const void* data, size_t index) {
  if (type == DataType::kF64) return ElementAt<double>(data, index);
  if (type == DataType::kF32) return ElementAt<float>(data, index);
  return DecodeNarrowFloat(
      type, SizeOf(type) == 2 ? ElementAt<uint16_t>(data, index) : ElementAt<uint8_t>(data, index));
}

/// Floats may differ by `tolerance` times the largest finite one, since targets sum in different orders.
Status Compare(DataType type, std::span<const std::byte> got, const std::string& wanted, double tolerance) {
  if (got.size() != wanted.size())
    return Errorf(Code::kInternal, "has %zu bytes, not %zu", got.size(), wanted.size());
  if (got.empty() || std::memcmp(got.data(), wanted.data(), got.size()) == 0) return omlite::Ok();
  if (!IsFloat(type)) return Errorf(Code::kInternal, "has other integers");
  const size_t count = got.size() / SizeOf(type);
  double largest = 0.1;  // A result that cancels keeps the rounding error of its terms.
  for (size_t i = 0; i < count; ++i) {
    const double value = FloatAt(type, wanted.data(), i);
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  if (tolerance == 0) tolerance = SizeOf(type) >= 4 ? 1e-4 : 1e-2;
  for (size_t i = 0; i < count; ++i) {
    const double ours = FloatAt(type, got.data(), i);
    const double theirs = FloatAt(type, wanted.data(), i);
    if (ours == theirs || (std::isnan(ours) && std::isnan(theirs))) continue;
    if (std::abs(ours - theirs) <= tolerance * largest) continue;
    return Errorf(Code::kInternal, "has %.9g at element %zu, not %.9g", ours, i, theirs);
  }
  return omlite::Ok();
}

/// shape_0.bin and so on hold i64 sizes.
Status SetShapes(omlite::Session& session, const std::vector<std::string>& shapes) {
  for (size_t i = 0; i < shapes.size(); ++i) {
    std::vector<int64_t> shape(shapes[i].size() / sizeof(int64_t));
    for (size_t axis = 0; axis < shape.size(); ++axis)
      shape[axis] = ElementAt<int64_t>(shapes[i].data(), axis);
    const omlite::ShapeRequest request{i, shape};
    OMLITE_TRY(session.SetInputShapes({&request, 1}));
  }
  return omlite::Ok();
}

Status Feed(const omlite::Model& model, omlite::Session& session, const std::vector<std::string>& inputs) {
  for (size_t gear = 0; gear < model.gear_count(); ++gear) {
    OMLITE_TRY(session.SetGear(gear));
    if (!std::ranges::equal(session.inputs(), inputs, {}, &omlite::TensorInfo::bytes, &std::string::size))
      continue;
    for (size_t i = 0; i < inputs.size(); ++i) {
      OMLITE_ASSIGN(const std::span<std::byte> place, session.InputBytes(i));
      std::ranges::copy(std::as_bytes(std::span(inputs[i])), place.begin());
    }
    return omlite::Ok();
  }
  return Errorf(Code::kInvalidArgument, "the %zu input files fit none of the model's gears", inputs.size());
}

Status ReplayRun(const omlite::Model& model, omlite::Session& session, const fs::path& run,
                 double tolerance) {
  OMLITE_TRY(SetShapes(session, ReadNumbered(run, "shape")));
  OMLITE_TRY(Feed(model, session, ReadNumbered(run, "input")));
  OMLITE_TRY(omlite::test::RunOnLeastStack(session));
  const std::vector<std::string> wanted = ReadNumbered(run, "output");
  if (wanted.size() != session.outputs().size())
    return Errorf(Code::kIo, "there are %zu output files, not %zu", wanted.size(), session.outputs().size());
  for (size_t i = 0; i < wanted.size(); ++i) {
    OMLITE_ASSIGN(const std::span<const std::byte> got, session.OutputBytes(i));
    const Status same = Compare(session.outputs()[i].dtype, got, wanted[i], tolerance);
    if (!same) return Errorf(same.code(), "%s/output_%zu %s", run.filename().c_str(), i, same.message());
  }
  return omlite::Ok();
}

/// The folder itself is the only run, unless it has run_0/, run_1/ and so on, which share a session.
Status ReplayCase(const omlite::Model& model, const fs::path& folder, const omlite::SessionOptions& options) {
  double tolerance = 0;
  std::ifstream(folder / "tolerance") >> tolerance;
  OMLITE_ASSIGN(omlite::Session session, omlite::Session::Create(model, options));
  if (!fs::exists(folder / "run_0")) return ReplayRun(model, session, folder, tolerance);
  for (int index = 0;; ++index) {
    const fs::path run = folder / ("run_" + std::to_string(index));
    if (!fs::exists(run)) return omlite::Ok();
    OMLITE_TRY(ReplayRun(model, session, run, tolerance));
  }
}

/// Lists those that it ran in `targets`.
Status ReplayOnEachTarget(const fs::path& file, omlite::SessionOptions options, std::string& targets) {
  OMLITE_ASSIGN(const omlite::Model model, omlite::Model::Open(file.string()));
  targets.clear();
  for (const char* target : {"avx512", "avx2", "neon", "scalar"}) {
    options.simd_target = target;
    const bool is_scalar = std::string_view(target) == "scalar";
    if (!is_scalar && omlite::Session::Create(model, options).code() == Code::kInvalidArgument) continue;
    targets.append(targets.empty() ? "" : ",").append(target);
    const Status status = ReplayCase(model, file.parent_path(), options);
    if (!status) return Errorf(status.code(), "%s: on %s, %s", file.c_str(), target, status.message());
  }
  return omlite::Ok();
}

}  // namespace

int main(int argc, char** argv) {
  omlite::SessionOptions options{.threads = 2};
  std::vector<fs::path> files;
  std::string_view wanted_targets;
  for (const std::string_view word : std::span(argv + 1, argc - 1)) {
    if (word == "--check") options.check = true;
    if (word.starts_with("--targets=")) wanted_targets = word.substr(word.find('=') + 1);
    if (word == "--check" || word.starts_with("--targets=")) continue;
    const size_t before = files.size();
    std::error_code missing;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(word, missing)) {
      if (entry.path().extension() == ".om") files.push_back(entry.path());
    }
    if (files.size() > before) continue;
    std::fprintf(stderr, "%s is not a folder with .om files\n", std::string(word).c_str());
    return 1;
  }
  if (files.empty()) {
    std::fputs("Usage: replay [--check] [--targets=A,B] FOLDER...\n", stderr);
    return 2;
  }
  std::ranges::sort(files);
  size_t passed = 0;
  std::string targets;
  for (const fs::path& file : files) {
    const Status status = ReplayOnEachTarget(file, options, targets);
    if (!status) std::fprintf(stderr, "%s\n", status.message());
    passed += status.ok() ? 1 : 0;
  }
  std::printf("%zu of %zu models passed on %s\n", passed, files.size(), targets.c_str());
  const bool as_wanted = wanted_targets.empty() || wanted_targets == targets;
  if (!as_wanted) std::fputs("those are not the wanted targets\n", stderr);
  return passed == files.size() && as_wanted ? 0 : 1;
}
