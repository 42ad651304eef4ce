#include "wav.h"

#include <samplerate.h>
#include <sndfile.h>

#include <cmath>
#include <memory>
#include <numeric>

#include "program.h"

namespace sample {
namespace {

/// libsndfile takes a file that is cut short for a shorter sound, and says so only in its log.
bool IsCutShort(SNDFILE* file) {
  // A recorder that writes to a pipe cannot know the size, and gives one about as large as the field holds.
  constexpr unsigned kUnknownSize = 0x7FFF0000;
  SF_CHUNK_INFO data = {.id = "data", .id_size = 4};
  SF_CHUNK_ITERATOR* chunk = sf_get_chunk_iterator(file, &data);
  if (chunk == nullptr || sf_get_chunk_size(chunk, &data) != 0 || data.datalen >= kUnknownSize) return false;
  std::string log(1 << 14, '\0');
  sf_command(file, SFC_GET_LOG_INFO, log.data(), static_cast<int>(log.size()));
  return log.find("data : " + std::to_string(data.datalen) + " (should be") != std::string::npos;
}

std::vector<float> ReadMono(SNDFILE* file, int channels) {
  constexpr int kFramesAtOnce = 4096;
  std::vector<float> mono;
  std::vector<float> frames(kFramesAtOnce * channels);
  while (const sf_count_t count = sf_readf_float(file, frames.data(), kFramesAtOnce)) {
    for (auto frame = frames.begin(); frame < frames.begin() + (count * channels); frame += channels)
      mono.push_back(std::accumulate(frame, frame + channels, 0.0F) / static_cast<float>(channels));
  }
  return mono;
}

omlite::Result<std::vector<float>> Resample(const std::vector<float>& sound, double ratio) {
  if (ratio == 1) return sound;
  if (src_is_valid_ratio(ratio) == 0) return Failure("its sample rate is too far from the model's");
  std::vector<float> result(std::lround(static_cast<double>(sound.size()) * ratio) + 1);
  SRC_DATA job = {.data_in = sound.data(),
                  .data_out = result.data(),
                  .input_frames = std::ssize(sound),
                  .output_frames = std::ssize(result),
                  .src_ratio = ratio};
  if (const int error = src_simple(&job, SRC_SINC_FASTEST, 1); error != 0)
    return Failure(src_strerror(error));
  result.resize(job.output_frames_gen);
  return result;
}

omlite::Result<std::vector<float>> ReadSound(const std::string& path, int rate) {
  SF_INFO format = {};
  const std::unique_ptr<SNDFILE, decltype(&sf_close)> file(sf_open(path.c_str(), SFM_READ, &format),
                                                           sf_close);
  if (!file) return Failure(std::string("it cannot be read as a WAV file: ") + sf_strerror(nullptr));
  const int container = format.format & SF_FORMAT_TYPEMASK;
  if (container != SF_FORMAT_WAV && container != SF_FORMAT_WAVEX)
    return Failure("it is sound of another format; save it as WAV");
  if (IsCutShort(file.get())) return Failure("it is truncated: its header promises more sound than it holds");
  const std::vector<float> mono = ReadMono(file.get(), format.channels);
  if (sf_error(file.get()) != 0) return Failure(std::string("it is damaged: ") + sf_strerror(file.get()));
  if (mono.empty())
    return Failure(
        "its header gives the sound a size of 0, as when a recorder is stopped before it closes the file; "
        "save it again");
  return Resample(mono, static_cast<double>(rate) / format.samplerate);
}

}  // namespace

omlite::Result<std::vector<float>> LoadWav(const std::string& path, int rate) {
  omlite::Result<std::vector<float>> sound = ReadSound(path, rate);
  return sound ? sound : Failure("'" + path + "': " + sound.message());
}

}  // namespace sample
