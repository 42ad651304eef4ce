#include "omlite/tools/run/session_flags.h"

#include "omlite/base/error.h"
#include "omlite/tools/cli/values.h"

namespace omlite::tools {

std::vector<Option> SessionFlags::Options() {
  return {
      {"MODEL", &model_path_, "FILE", "The .om file", true},
      {.name = "--input",
       .target = &input_files_,
       .value_name = "[NAME=]FILE",
       .help = "A .npy, .pb or raw .bin file for each input, in order or by name",
       .takes_several = true},
      {"--input_shape", &input_shape_text_, "SHAPES",
       "Picks the sizes or the gear where files do not: \"a:1,3,8,8;b:1,4\""},
      {"--dim", &dimension_words_, "NAME=N",
       "The same for one open dimension (default: its greatest size, or one step of a growing state)"},
      {"--seed", &seed_, "N", "Seeds the model's random operators (default: 0)"},
      {.name = "--threads",
       .target = &threads_,
       .value_name = "N",
       .help = "Threads to run on (default: 1)",
       .least = 1,
       .most = kMaxThreads},
      {"--simd", &simd_target_, "NAME", "avx512, avx2, neon or scalar (default: the best that the CPU has)"},
  };
}

Status SessionFlags::Prepare() {
  OMLITE_ASSIGN(sizes_.shapes, ParseInputShapes(input_shape_text_));
  OMLITE_ASSIGN(sizes_.dimensions, ParseDimensions(dimension_words_));
  for (const DimensionRange& range : sizes_.dimensions) {
    if (range.low != range.high)
      return Error(Code::kInvalidArgument, "--dim: a run needs one size for '{}', not a range", range.name);
  }
  return Ok();
}

SessionOptions SessionFlags::session_options() const {
  return {.threads = static_cast<int>(threads_),
          .simd_target = simd_target_.empty() ? nullptr : simd_target_.c_str(),
          .seed = static_cast<uint64_t>(seed_)};
}

}  // namespace omlite::tools
