#include "omlite/tools/compare/compare_command.h"

#include "omlite/base/error.h"
#include "omlite/tools/cli/values.h"
#include "omlite/tools/compare/report.h"
#include "omlite/tools/convert/compile_flags.h"
#include "omlite/tools/files/file.h"
#include "omlite/tools/files/tensor_file.h"
#include "omlite/tools/run/session_flags.h"

namespace omlite::tools {
namespace {

/// A file's tensor under the shape of `output`, if it is raw or differs only in axes of size 1.
Result<Tensor> FitExpected(const Tensor& tensor, const std::string& path, const Tensor& output,
                           DataType source_dtype) {
  if (IsRawFile(path)) {
    for (const DataType dtype : {output.dtype(), source_dtype}) {
      const TensorType type{dtype, output.shape()};
      if (type.bytes() == tensor.type().bytes()) return CopyToTensor(type, tensor.bytes());
    }
    return Error(Code::kInvalidArgument, "'{}' has {} bytes, but its output is {} and takes {}", path,
                 tensor.type().bytes(), ToString(output.type()), output.type().bytes());
  }
  const auto squeezed = [](Shape shape) {
    std::erase(shape, 1);
    return shape;
  };
  return squeezed(tensor.shape()) == squeezed(output.shape()) ? tensor.Reshaped(output.shape()) : tensor;
}

class CompareCommand : public Command {
 public:
  Usage Describe() override {
    std::vector<Option> options = flags_.Options();
    options.insert(options.begin(),
                   {"ONNX", &onnx_path_, "FILE", "The model that the .om was converted from", true});
    options.push_back({.name = "--expect",
                       .target = &expected_files_,
                       .value_name = "[NAME=]FILE",
                       .help = "Outputs from your own framework to compare with too, in order or by name",
                       .takes_several = true});
    options.push_back({"--min_cosine", &min_cosine_text_, "X",
                       "A tensor less similar than this diverges (default: 0.999; try 0.99 for int8)"});
    options.push_back({"--op_plugin", &plugins_, "LIBRARY", "A plug-in that the conversion loaded"});
    options.push_back({"--json", &json_, "", "Print JSON"});
    return {"compare",
            "Finds the first tensor in which an offline model drifts from its ONNX model.",
            options,
            {"omlite compare resnet50.onnx resnet50.om --input image.npy",
             "omlite compare model.onnx model.om --input x.npy --expect from_pytorch.npy"}};
  }

  Status Prepare() override {
    report_.min_cosine = ParseReal(min_cosine_text_).value_or(-1);
    if (report_.min_cosine < 0 || report_.min_cosine > 1)
      return Error(Code::kInvalidArgument, "--min_cosine: '{}' is not a number from 0 to 1",
                   min_cosine_text_);
    if (ExtensionOf(onnx_path_) == "om")
      return Error(Code::kInvalidArgument, "give the ONNX file first, then the .om file");
    return flags_.Prepare();
  }

  Status Run() override {
    OMLITE_ASSIGN(const Model model, Model::Open(flags_.model_path()));
    Recorder recorder(model, /*runs_past_overflow=*/true);
    OMLITE_ASSIGN(Session session, recorder.CreateSession(flags_.session_options()));
    OMLITE_TRY(flags_.Feed(model, session, MissingInputs::kRefuse).status());
    OMLITE_ASSIGN(const auto paths, AssignFiles("output", session.outputs(), expected_files_));
    ops::Tensors expected(paths.size());
    for (size_t i = 0; i < paths.size(); ++i) {
      if (!paths[i]) continue;
      OMLITE_ASSIGN(expected[i], ReadTensorFile(*paths[i]));
    }

    OMLITE_ASSIGN(auto operators, LoadPlugins(plugins_));
    OMLITE_ASSIGN(const auto source, compiler::RestoreSource(onnx_path_, model.contents(), session.gear(),
                                                             std::move(operators)));
    OMLITE_ASSIGN(report_.comparison, RunSideBySide(source, session, recorder));
    for (size_t i = 0; i < paths.size(); ++i) {
      if (paths[i]) OMLITE_TRY(AddExpectation(session, i, *paths[i], expected[i]));
    }
    json_ ? report_.PrintJson() : report_.PrintText();
    return report_.Verdict();
  }

 private:
  Status AddExpectation(const Session& session, size_t output, const std::string& path, const Tensor& file) {
    const Tensor& reference = report_.comparison.reference_outputs[output];
    OMLITE_ASSIGN(const Tensor got, CopyOutput(session, output));
    OMLITE_ASSIGN(const Tensor expected, FitExpected(file, path, got, reference.dtype()));
    report_.expectations.push_back({std::string(session.outputs()[output].name), path,
                                    MeasureDifference(got, expected),
                                    MeasureDifference(reference, expected)});
    return Ok();
  }

  SessionFlags flags_;
  std::string onnx_path_;
  std::vector<std::string> expected_files_;
  std::vector<std::string> plugins_;
  std::string min_cosine_text_ = "0.999";
  bool json_ = false;
  CompareReport report_;
};

}  // namespace

std::unique_ptr<Command> MakeCompareCommand() { return std::make_unique<CompareCommand>(); }

}  // namespace omlite::tools
