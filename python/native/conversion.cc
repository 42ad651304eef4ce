#include <nanobind/stl/optional.h>

#include <chrono>

#include "omlite/base/error.h"
#include "omlite/base/text.h"
#include "omlite/compiler/compile.h"
#include "omlite/importers/external_files.h"
#include "omlite/python/native/arrays.h"
#include "omlite/python/native/binding.h"
#include "omlite/python/native/model.h"
#include "omlite/tools/convert/compile_flags.h"
#include "omlite/tools/convert/progress.h"
#include "omlite/tools/files/tensor_file.h"

namespace omlite::python {
namespace {

/// What Python raised in a callback. The compiler turns every exception into a status, which would lose it.
using PendingError = std::optional<nb::python_error>;

/// Shows progress if asked to, and answers Ctrl-C.
class Watcher : public ProgressListener {
 public:
  Watcher(bool shows, PendingError& pending) : pending_(pending) {
    if (shows) bar_.emplace();
  }

  void Report(std::string_view stage, int64_t done, int64_t total) override {
    constexpr std::chrono::milliseconds kInterval(100);  // Taking the GIL may mean a wait.
    if (bar_) bar_->Report(stage, done, total);
    const auto now = std::chrono::steady_clock::now();
    if (now - checked_ < kInterval) return;
    checked_ = now;
    const nb::gil_scoped_acquire held;
    if (!pending_ && PyErr_CheckSignals() != 0) pending_.emplace();
    if (pending_) throw std::runtime_error("interrupted");
  }

 private:
  PendingError& pending_;
  std::optional<tools::ProgressBar> bar_;
  std::chrono::steady_clock::time_point checked_ = std::chrono::steady_clock::now();
};

/// Copies of the caller's samples, since an iterator gives each once, and may fill one array again and again.
class ArraySamples : public CalibrationData {
 public:
  explicit ArraySamples(nb::handle samples) {
    for (const nb::handle sample : samples) {
      Sample& copy = samples_.emplace_back();
      if (!nb::hasattr(sample, "keys")) {
        copy.sole = TensorOf(sample);
        continue;
      }
      for (const nb::handle name : sample.attr("keys")()) copy.named[BytesOf(name)] = TensorOf(sample[name]);
    }
    if (samples_.empty()) Raise({Code::kInvalidArgument, "calibration has no samples; give at least one"});
  }

  size_t size() const override { return samples_.size(); }

  Status CheckInputs(const std::vector<std::string>& inputs) const override {
    for (size_t i = 0; i < samples_.size(); ++i) {
      if (samples_[i].sole && inputs.size() != 1)
        return Error(
            Code::kInvalidArgument,
            "calibration sample {} is one array, but the model has {} inputs; give a dict by their names", i,
            inputs.size());
      for (const auto& [name, tensor] : samples_[i].named) {
        if (std::ranges::count(inputs, name) == 0)
          return Error(Code::kInvalidArgument, "calibration sample {} has {}, which is no input of the model",
                       i, Quote(name));
      }
    }
    return Ok();
  }

  Result<Tensor> Read(size_t sample, std::string_view input, const TensorType& type) const override {
    const auto& [sole, named] = samples_[sample];
    const auto found = named.find(std::string(input));
    if (!sole && found == named.end())
      return Error(Code::kInvalidArgument, "it has no array for input {}", Quote(input));
    const Tensor& given = sole ? *sole : found->second;
    if (given.dtype() != DataType::kF64 || type.dtype != DataType::kF32) return given;
    Tensor rounded({DataType::kF32, given.shape()});  // as the command does with a file
    std::ranges::copy(given.values<double>(), rounded.mutable_values<float>().begin());
    return rounded;
  }

 private:
  struct Sample {
    std::optional<Tensor> sole;
    std::map<std::string, Tensor> named;
  };

  std::vector<Sample> samples_;
};

std::vector<std::string> TextsOf(nb::handle texts) {
  std::vector<std::string> list;
  for (const nb::handle text : texts) list.push_back(BytesOf(text));
  return list;
}

/// The fields that hold a model's names, which could not pass through a flag's syntax whole.
void AddNamedOptions(nb::handle request, CompileOptions& options) {
  const auto number = [](nb::handle value) { return nb::cast<int64_t>(value); };
  for (const nb::handle range : request.attr("ranges"))
    options.onnx.dims.push_back(
        {BytesOf(range[0]), number(range[1]), number(range[2]), nb::cast<bool>(range[3])});
  for (const nb::handle input : request.attr("shapes")) {
    InputShape& given = options.onnx.input_shapes.emplace_back(InputShape{BytesOf(input[0])});
    for (const nb::handle size : input[1]) given.shape.push_back(number(size));
  }
  for (const nb::handle input : request.attr("values")) {
    InputValue& pinned = options.onnx.input_values.emplace_back(InputValue{BytesOf(input[0])});
    if (nb::isinstance<nb::str>(input[1])) {
      pinned.value = BytesOf(input[1]);
    } else {
      pinned.value = TensorOf(input[1]);
    }
  }
  for (const nb::handle pair : request.attr("states"))
    options.states.push_back({BytesOf(pair[0]), BytesOf(pair[1])});
  options.onnx.out_nodes = TextsOf(request.attr("out_nodes"));
  options.precision.keep_dtype = TextsOf(request.attr("keep_dtype"));
  options.precision.fp16_inputs = TextsOf(request.attr("fp16_inputs"));
}

CompileOptions OptionsOf(nb::handle request) {
  tools::CompileFlags flags;
  OrRaise(tools::ParseOptions(flags.Options(), TextsOf(request.attr("flags"))));
  if (const nb::object samples = request.attr("samples"); !samples.is_none())
    flags.precision().SetCalibration(std::make_shared<ArraySamples>(samples));
  OrRaise(flags.Prepare());
  CompileOptions options = OrRaise(flags.Load(""));
  AddNamedOptions(request, options);
  return options;
}

std::span<const std::byte> ViewOf(nb::handle source) {
  const auto bytes = nb::borrow<nb::bytes>(source);
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

Result<HeldModel> Held(const Result<CompiledModel>& compiled) {
  if (!compiled) return compiled.status();
  OMLITE_ASSIGN(const std::vector<std::byte> file, compiled->Bytes());
  OMLITE_ASSIGN(HeldModel held, HeldModel::Of(om::Pages::CopyOf(file)));
  held.notes = compiled->summary().notes;
  return held;
}

HeldModel Convert(nb::handle source, nb::handle request) {
  CompileOptions options = OptionsOf(request);
  PendingError pending;
  Watcher watcher(nb::cast<bool>(request.attr("progress")), pending);
  options.progress = &watcher;
  const auto convert = [&](const auto& model) {
    return WithoutGil([&] { return Held(Compile(model, options)); });
  };
  Result<HeldModel> held = nb::isinstance<OnnxModel>(source)   ? convert(nb::cast<const OnnxModel&>(source))
                           : nb::isinstance<nb::bytes>(source) ? convert(ViewOf(source))
                                                               : convert(PathOf(source));
  if (pending) throw *std::move(pending);
  return OrRaise(std::move(held));
}

OnnxModel Parse(nb::handle source) {
  if (nb::isinstance<nb::bytes>(source))
    return OrRaise(WithoutGil([bytes = ViewOf(source)] { return OnnxModel::FromBytes(bytes); }));
  return OrRaise(WithoutGil([path = PathOf(source)] { return OnnxModel::Open(path); }));
}

/// Each as its name, ONNX type, dtype and shape. An axis is a size, a name or None.
nb::list PortList(const std::vector<OnnxDescription::Port>& ports) {
  nb::list list;
  for (const OnnxDescription::Port& port : ports) {
    nb::list axes;
    for (const auto& [size, symbol] : port.shape.value_or(std::vector<OnnxDescription::Dimension>()))
      axes.append(size || symbol.empty() ? nb::cast(size) : TextOf(symbol));
    list.append(nb::make_tuple(TextOf(port.name), TextOf(port.onnx_type),
                               port.dtype == DataType::kUndefined ? nb::none() : DtypeOf(port.dtype),
                               port.shape ? nb::object(axes) : nb::none()));
  }
  return list;
}

nb::dict Described(const OnnxModel& model) {
  const OnnxDescription description = model.Describe();
  const OnnxDescription::About& about = description.about;
  nb::dict metadata;
  for (const auto& [key, value] : about.metadata) metadata[TextOf(key)] = TextOf(value);
  nb::dict facts;
  facts["inputs"] = PortList(description.inputs);
  facts["optional_inputs"] = PortList(description.optional_inputs);
  facts["outputs"] = PortList(description.outputs);
  facts["about"] =
      nb::make_tuple(TextOf(about.producer_name), TextOf(about.graph_name), TextOf(about.domain),
                     TextOf(about.description), TextOf(about.graph_description), about.version, metadata);
  return facts;
}

}  // namespace

void DefineConversion(nb::module_& module) {
  nb::class_<OnnxModel>(module, "OnnxModel")
      .def("__init__", [](OnnxModel* self, nb::handle source) { new (self) OnnxModel(Parse(source)); })
      .def("describe", Described);
  module.def("convert", Convert);
  module.def("external_files", [](nb::handle path) {
    nb::list files;
    for (const std::string& file : ListExternalFiles(PathOf(path)))
      files.append(nb::bytes(file.data(), file.size()));
    return files;
  });
}

}  // namespace omlite::python
