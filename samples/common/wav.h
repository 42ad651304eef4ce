#pragma once

#include <omlite/runtime.h>

#include <string>
#include <vector>

namespace sample {

/// A WAV file of 8- to 32-bit integers or of floats, mixed to one channel and resampled to `rate` samples a
/// second, between -1 and 1.
omlite::Result<std::vector<float>> LoadWav(const std::string& path, int rate);

}  // namespace sample
