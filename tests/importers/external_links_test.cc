#include <filesystem>

#include "omlite/graph/evaluate.h"
#include "omlite/importers/onnx.h"
#include "omlite/tests/importers/onnx_text.h"
#include "omlite/tests/support/check.h"
#include "omlite/tests/support/literals.h"
#include "omlite/tests/support/scratch.h"

namespace omlite::test {
namespace {

/// Each place has a file `w` of two floats. A model in `model/` may not reach those of the others.
class LinkedFolders : public Scratch {
 public:
  LinkedFolders() {
    for (const std::string place : {"model/inner", "model", "model-private", "blobs", "."}) {
      std::filesystem::create_directories(*this / place);
      Write(place + "/w", std::string("\0\0\x20\x41\0\0\xA0\x41", 8));
    }
  }

  void Link(const std::string& name, const std::string& target) const {
    std::filesystem::create_symlink(target, *this / name);
  }

  Result<Graph> Import(const std::string& location, const std::string& model = "model/m.onnx") const {
    const std::vector<std::byte> file = OnnxFileWithExternalWeight(location, 0);
    return ImportOnnxFile(Write(model, {reinterpret_cast<const char*>(file.data()), file.size()}));
  }

  void CheckReads(const std::string& location, const std::string& model = "model/m.onnx") const {
    CAPTURE(location);
    CheckTensor(Must(Evaluate(Must(Import(location, model)), {F32({2}, {1, 2})}))[0], F32({2}, {11, 22}));
  }
};

TEST_CASE("external weights may be links that stay inside the model's folder") {
  const LinkedFolders folders;
  folders.Link("model/near", "inner/w");
  folders.Link("model/back", "../model/w");
  folders.Link("model/sub", folders / "model/inner");
  std::filesystem::create_hard_link(folders / "blobs/w", folders / "model/hard");
  for (const char* location : {"w", "./inner/w", "near", "back", "sub/w", "hard"})
    folders.CheckReads(location);
  folders.Link("alias", "model");
  folders.CheckReads("near", "alias/m.onnx");
}

TEST_CASE("external weights may not lead out of the model's folder") {
  const LinkedFolders folders;
  folders.Link("model/up", "../w");
  folders.Link("model/absolute", folders / "blobs/w");
  folders.Link("model/chain", "up");
  folders.Link("model/sibling", "../model-private/w");
  folders.Link("model/middle", "../blobs");
  for (const char* location : {"up", "absolute", "chain", "sibling", "middle/w"})
    CheckFails(folders.Import(location), "outside the model's folder");
  for (const std::string& location :
       std::vector<std::string>{"../w", "./../model/w", "..", "", folders / "model/w"})
    CheckFails(folders.Import(location), "not a path inside the model's folder");
}

TEST_CASE("external weights may lie where the model's own link leads, as in a hub's cache") {
  const LinkedFolders folders;
  folders.Link("model/inner/m.onnx", "../../blobs/9c0e");
  folders.Link("model/inner/m.onnx_data", "../../blobs/w");
  folders.Link("model/inner/other", "../../w");
  for (const char* location : {"m.onnx_data", "w"}) folders.CheckReads(location, "model/inner/m.onnx");
  CheckFails(folders.Import("other", "model/inner/m.onnx"), "outside the model's folder");
}

}  // namespace
}  // namespace omlite::test
