// Finds speech in WAV files with Silero VAD, 32 ms at a time. The session carries the network's state from
// one run to the next.

#include <omlite/runtime.h>

#include <algorithm>
#include <cstdio>

#include "common/program.h"
#include "common/wav.h"

namespace {

using omlite::Status;

constexpr const char* kStreamUsage = R"(usage: stream MODEL.om SOUND.wav... [--threshold 0.5]

The model is silero_vad.onnx of github.com/snakers4/silero-vad, converted for 16 kHz:

  atc-lite silero_vad.onnx --input_shape="input:1,576;state:2,1,128" --input_value=sr=16000 --state=stateN:state
  stream silero_vad.om talk.wav
)";

constexpr int kRate = 16000;
/// A run sees this many new samples, after the last few of the run before.
constexpr size_t kHop = 512;
constexpr size_t kContext = 64;

/// Prints stretches of speech, given the probability of each hop in turn. It bridges short pauses, and drops
/// clicks.
class Segmenter {
 public:
  explicit Segmenter(float threshold) : threshold_(threshold) {}

  void Add(float probability, size_t begin, size_t end) {
    // It takes less to go on than to start.
    if (probability >= (speaking_ ? 0.7F * threshold_ : threshold_)) {
      if (!speaking_) begin_ = begin;
      speaking_ = true;
      end_ = end;
    } else if (end - end_ >= kShortestPause) {
      EndStretch();
    }
  }

  void Finish() {
    EndStretch();
    if (!found_) std::puts("  no speech");
  }

 private:
  static constexpr size_t kShortestPause = kRate / 10;
  static constexpr size_t kShortestSpeech = kRate / 4;

  void EndStretch() {
    if (!std::exchange(speaking_, false) || end_ - begin_ < kShortestSpeech) return;
    std::printf("  speech from %.2f s to %.2f s\n", static_cast<double>(begin_) / kRate,
                static_cast<double>(end_) / kRate);
    found_ = true;
  }

  float threshold_;
  bool speaking_ = false;
  bool found_ = false;
  size_t begin_ = 0;
  size_t end_ = 0;
};

Status FindSpeech(omlite::Session& session, const std::string& path, float threshold) {
  OMLITE_ASSIGN(std::vector<float> sound, sample::LoadWav(path, kRate));
  const size_t length = sound.size();
  sound.insert(sound.begin(), kContext, 0);
  sound.insert(sound.end(), kHop, 0);

  std::printf("%s\n", omlite::Escape(path).c_str());
  session.ResetState();
  Segmenter segmenter(threshold);
  for (size_t at = 0; at < length; at += kHop) {
    OMLITE_TRY(session.BindInput(0, std::span(sound).subspan(at, kContext + kHop)));
    OMLITE_TRY(session.Run());
    OMLITE_ASSIGN(const std::span<const float> probability, session.Output<float>(0));
    if (probability.size() != 1) return sample::Failure("the model must give one probability");
    segmenter.Add(probability[0], at, std::min(at + kHop, length));
  }
  segmenter.Finish();
  return omlite::Ok();
}

Status Stream(const sample::Arguments& arguments) {
  OMLITE_ASSIGN(const omlite::Model model, omlite::Model::Open(arguments.words[0]));
  if (model.inputs().size() != 1 || model.states().empty())
    return sample::Failure(
        "the model must have one input and a state; `stream --help` shows how to convert it");
  OMLITE_ASSIGN(omlite::Session session, omlite::Session::Create(model));
  if (model.inputs()[0].shape.size() == 2) OMLITE_TRY(session.SetInputShape(0, {1, kContext + kHop}));
  for (const std::string& path : std::span(arguments.words).subspan(1))
    OMLITE_TRY(FindSpeech(session, path, arguments.Number("--threshold", 0.5F)));
  return omlite::Ok();
}

}  // namespace

int main(int argc, char** argv) {
  return sample::Main({kStreamUsage, 2, SIZE_MAX, {{"--threshold", 1}}, Stream}, argc, argv);
}
