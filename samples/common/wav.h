#pragma once

#include <omlite/runtime.h>

#include <string>
#include <vector>

namespace sample {

/// A WAV file of any encoding, mixed to one channel and resampled to `rate` samples a
/// second, between -1 and 1. Fails for one that is truncated or holds no sound.
omlite::Result<std::vector<float>> LoadWav(const std::string& path, int rate);

}  // namespace sample
