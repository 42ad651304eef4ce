#include "wav.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "program.h"

namespace sample {
namespace {

/// Zero past the end.
template <typename T>
T FieldAt(std::string_view bytes, size_t at) {
  T value = 0;
  if (at + sizeof value <= bytes.size()) std::memcpy(&value, &bytes[at], sizeof value);
  return value;
}

/// A recorder that was cut off leaves a chunk shorter than it claims; what there is of it counts.
std::optional<std::string_view> FindChunk(std::string_view file, std::string_view name) {
  for (size_t at = 12; at + 8 <= file.size();) {
    const size_t size = FieldAt<uint32_t>(file, at + 4);
    if (file.substr(at, 4) == name) return file.substr(at + 8, size);
    at += 8 + size + (size % 2);
  }
  return std::nullopt;
}

struct WavFormat {
  static constexpr int kInteger = 1;
  static constexpr int kFloat = 3;
  static constexpr int kExtensible = 0xFFFE;

  explicit WavFormat(std::string_view chunk)
      : encoding(FieldAt<uint16_t>(chunk, FieldAt<uint16_t>(chunk, 0) == kExtensible ? 24 : 0)),
        channels(FieldAt<uint16_t>(chunk, 2)),
        rate(FieldAt<uint32_t>(chunk, 4)),
        sample_bytes((FieldAt<uint16_t>(chunk, 14) + 7) / 8) {}

  bool supported() const {
    const bool integer = encoding == kInteger && sample_bytes >= 1 && sample_bytes <= 4;
    const bool real = encoding == kFloat && (sample_bytes == 4 || sample_bytes == 8);
    return (integer || real) && channels >= 1 && rate >= 1000;
  }

  float SampleAt(std::string_view data, size_t at) const {
    if (encoding == kFloat)
      return sample_bytes == 4 ? FieldAt<float>(data, at) : static_cast<float>(FieldAt<double>(data, at));
    if (sample_bytes == 1) return static_cast<float>(FieldAt<uint8_t>(data, at) - 128) / 128;
    int32_t high_bytes = 0;
    std::memcpy(reinterpret_cast<char*>(&high_bytes) + sizeof high_bytes - sample_bytes, &data[at],
                sample_bytes);
    return std::ldexp(static_cast<float>(high_bytes), -31);
  }

  int encoding;
  size_t channels;
  uint32_t rate;
  size_t sample_bytes;
};

/// With a triangular window, widened when going down to damp the frequencies that would fold back.
std::vector<float> Resample(const std::vector<float>& source, double step) {
  std::vector<float> result(static_cast<size_t>(static_cast<double>(source.size()) / step));
  const double radius = std::max(step, 1.0);
  for (size_t i = 0; i < result.size(); ++i) {
    const double centre = static_cast<double>(i) * step;
    double sum = 0;
    double weights = 0;
    for (auto j = static_cast<size_t>(std::max(0.0, std::ceil(centre - radius))); j < source.size(); ++j) {
      const double weight = radius - std::abs(static_cast<double>(j) - centre);
      if (static_cast<double>(j) >= centre + radius) break;
      sum += weight * source[j];
      weights += weight;
    }
    result[i] = static_cast<float>(sum / weights);
  }
  return result;
}

}  // namespace

omlite::Result<std::vector<float>> LoadWav(const std::string& path, int rate) {
  OMLITE_ASSIGN(const std::string file, ReadFile(path));
  const auto format_chunk = FindChunk(file, "fmt ");
  const auto data = FindChunk(file, "data");
  if (!file.starts_with("RIFF") || !format_chunk || !data)
    return Failure("'" + path + "' is not a whole WAV file");
  const WavFormat format(*format_chunk);
  if (!format.supported()) return Failure("'" + path + "' is compressed or damaged; save it as 16-bit PCM");

  std::vector<float> mono(data->size() / (format.channels * format.sample_bytes));
  for (size_t i = 0; i < mono.size() * format.channels; ++i)
    mono[i / format.channels] +=
        format.SampleAt(*data, i * format.sample_bytes) / static_cast<float>(format.channels);
  return Resample(mono, static_cast<double>(format.rate) / rate);
}

}  // namespace sample
