#include "omlite/tools/run/input_sizes.h"

#include <algorithm>

#include "omlite/base/error.h"
#include "omlite/base/text.h"
#include "omlite/engine/lookup.h"
#include "omlite/engine/states.h"
#include "omlite/models/contents.h"
#include "omlite/models/properties.h"
#include "omlite/tools/cli/terminal.h"
#include "omlite/tools/files/tensor_file.h"
#include "omlite/tools/run/states.h"

namespace omlite::tools {
namespace {

Status WrongLength(const TensorInfo& input, const InputFile& file, std::string_view more) {
  return Error(Code::kInvalidArgument, "'{}' has {} bytes, but input {} is {} and takes {}{}", file.path,
               file.tensor.bytes().size(), Quote(input.name), FormatType(input.dtype, input.shape),
               input.bytes, more);
}

Status FitsNoGear(const Model& model, const Session& session, const InputFile& file) {
  std::vector<std::string> sizes;
  sizes.reserve(model.gear_count());
  for (size_t gear = 0; gear < model.gear_count(); ++gear)
    sizes.push_back(std::to_string(model.inputs(gear)[file.input].bytes));
  return WrongLength(session.inputs()[file.input], file, "; in its gears it takes " + Join(sizes));
}

Status ChooseGear(const Model& model, Session& session, const std::vector<InputFile>& files,
                  const std::vector<ShapeRequest>& shapes) {
  // Raw files have only their sizes to tell the remaining gears apart.
  const size_t preferred = session.gear();
  const auto misfit = [&] {
    return std::find_if(files.begin(), files.end(), [&](const InputFile& file) {
      return file.tensor.bytes().size() != session.inputs()[file.input].bytes;
    });
  };
  std::vector<size_t> fitting;
  for (size_t gear = 0; gear < model.gear_count(); ++gear) {
    OMLITE_TRY(session.SetGear(gear));
    OMLITE_TRY(session.SetInputShapes(shapes));
    if (session.gear() == gear && misfit() == files.end()) fitting.push_back(gear);
  }
  OMLITE_TRY(session.SetGear(preferred));
  if (fitting.empty()) return FitsNoGear(model, session, *misfit());
  if (fitting.size() > 1 && files.size() == session.inputs().size())
    return Error(Code::kInvalidArgument, "the raw files fit {} gears; choose one with --input_shape",
                 fitting.size());
  return misfit() == files.end() ? Ok() : session.SetGear(fitting[0]);
}

/// Whether the conversion gave a dimension of this name the one size that it is now given again.
bool IsFixedAt(const om::Contents& contents, const Session& session, const DimensionRange& dimension) {
  for (const om::LoadedProperty& property : contents.properties) {
    if (property.value != dimension.name) continue;
    for (const TensorInfo& input : session.inputs()) {
      for (size_t axis = 0; axis < input.shape.size(); ++axis) {
        if (property.key == om::DimensionKey(std::string(input.name), axis))
          return input.shape[axis] == dimension.low;
      }
    }
  }
  return false;
}

std::string_view LengthName(const om::LoadedPlan& plan) {
  return plan.sizes.variables[plan.growth[0].variable].name;
}

/// Gives the growing states `length` positions of zeros.
Status FillStates(const om::Contents& contents, Session& session, int64_t length) {
  const om::LoadedPlan& plan = contents.plans[session.gear()];
  if (length > session.state_capacity())
    return Error(Code::kInvalidArgument, "--dim: the state has room for {} positions, not {}",
                 session.state_capacity(), length);
  std::vector<Tensor> states;
  for (const TensorInfo& info : session.states()) {
    Shape shape(info.shape.begin(), info.shape.end());
    const om::SizeEntries axes = engine::AxesOfState(contents, plan, states.size());
    for (size_t axis = 0; axis < axes.size(); ++axis) {
      if (plan.GrowthOf(axes[axis]) < plan.growth.size())
        shape[axis] = std::min(length, contents.states.infos[states.size()].shape[axis]);
    }
    states.emplace_back(TensorType{info.dtype, shape});
  }
  return SetStates(session, states);
}

/// Decides a session's open dimensions one after another, and knows which are left.
class DimensionChooser {
 public:
  DimensionChooser(const om::LoadedPlan& plan, Session& session)
      : plan_(plan), session_(session), chosen_(plan.sizes.variables.size()) {}

  /// The session has taken this shape.
  Status Note(const ShapeRequest& request) {
    OMLITE_ASSIGN(const size_t input,
                  engine::FindTensor(plan_.inputs, om::Region::kInput, request.input, {}));
    for (const Axis& axis : UndecidedAxes(input)) chosen_[VariableOf(axis)] = true;
    return Ok();
  }

  Status Choose(const std::string& name, int64_t size) {
    for (const Axis& axis : OpenAxes()) {
      if (NameOf(axis) != name) continue;
      if (!chosen_[VariableOf(axis)] || SizeOn(axis) == size) return Set(axis, size);
      return Error(Code::kInvalidArgument, "--dim gives {} the size {}, but the inputs' shapes make it {}",
                   Quote(name), size, SizeOn(axis));
    }
    std::vector<std::string> names;
    for (const RunSize& known : Describe()) names.push_back(Quote(known.name));
    return Error(Code::kInvalidArgument, "--dim: the model was not converted with a range for {}; it has {}",
                 Quote(name), names.empty() ? "none" : "ranges for " + Join(names));
  }

  /// A raw file's length tells one size, which may leave another file only one to tell.
  Status ChooseByLengths(const std::vector<InputFile>& files) {
    for (size_t round = 0; round < files.size(); ++round) {
      for (const InputFile& file : files) {
        const std::vector<Axis> axes = UndecidedAxes(file.input);
        if (axes.size() != 1) continue;
        const auto step =
            static_cast<int64_t>(session_.inputs()[file.input].bytes) / std::max<int64_t>(SizeOn(axes[0]), 1);
        const int64_t bytes = file.tensor.type().bytes();
        if (step == 0) continue;
        if (bytes % step != 0) {
          return Error(Code::kInvalidArgument, "'{}' has {} bytes, but input {} takes {} for each of its {}",
                       file.path, bytes, Quote(session_.inputs()[file.input].name), step,
                       Quote(NameOf(axes[0])));
        }
        OMLITE_TRY(At(file.path, Set(axes[0], bytes / step)));
      }
    }
    return Ok();
  }

  Status CheckLength(const InputFile& file) {
    const TensorInfo& input = session_.inputs()[file.input];
    if (file.tensor.bytes().size() == input.bytes) return Note({file.input, input.shape});
    std::string flags;
    for (const Axis& axis : UndecidedAxes(file.input))
      flags += fmt::format(" --dim={}=N", ShellWord(NameOf(axis)));
    if (flags.empty()) return WrongLength(input, file, "");
    return Error(Code::kInvalidArgument,
                 "'{}' is raw, so it does not tell the shape of input {}; give{}, or use a .npy file",
                 file.path, Quote(input.name), flags);
  }

  /// With growing states, what nothing has decided is as for one step: the fewest new positions, and a mask
  /// that fits them.
  Status ChooseOneStep() {
    if (plan_.growth.empty()) return Ok();
    const om::SizeEntry next = plan_.growth[0].next;
    for (const Axis& axis : OpenAxes()) {
      if (!chosen_[VariableOf(axis)] && Follows(next, VariableOf(axis)))
        OMLITE_TRY(Set(axis, std::max<int64_t>(plan_.sizes.variables[VariableOf(axis)].low, 1)));
    }
    for (const om::LoadedGuard& guard : plan_.guards) {
      for (const Axis& axis : OpenAxes()) {
        const om::SizeEntry variable = VariableOf(axis);
        if (chosen_[variable] || (guard.right != variable && (!guard.equal || guard.left != variable)))
          continue;
        const om::SizeEntry other = guard.right == variable ? guard.left : guard.right;
        if (Follows(other, plan_.growth[0].variable) && !plan_.sizes.from_data[other])
          OMLITE_TRY(Set(axis, ValueOf(other)));
      }
    }
    return Ok();
  }

  std::vector<RunSize> Describe() const {
    std::vector<RunSize> sizes;
    if (!plan_.growth.empty())
      sizes.push_back({std::string(LengthName(plan_)), session_.state_length(), true});
    std::vector<bool> listed(chosen_.size());
    for (const Axis& axis : OpenAxes()) {
      if (!listed[VariableOf(axis)])
        sizes.push_back({std::string(NameOf(axis)), SizeOn(axis), chosen_[VariableOf(axis)]});
      listed[VariableOf(axis)] = true;
    }
    return sizes;
  }

 private:
  struct Axis {
    size_t input = 0;
    size_t index = 0;
  };

  om::SizeEntry VariableOf(const Axis& axis) const {
    return plan_.inputs.places[axis.input].sizes[axis.index];
  }
  std::string_view NameOf(const Axis& axis) const { return plan_.sizes.variables[VariableOf(axis)].name; }
  int64_t SizeOn(const Axis& axis) const { return session_.inputs()[axis.input].shape[axis.index]; }

  bool Follows(om::SizeEntry entry, om::SizeEntry variable) const {
    std::vector<bool> follows(plan_.sizes.variables.size());
    follows[variable] = true;
    for (const om::SizeStep& step : plan_.sizes.steps)
      follows.push_back(step.operation != SizeOperation::kConstant &&
                        (follows[step.left] || follows[step.right]));
    return follows[entry];
  }

  int64_t ValueOf(om::SizeEntry entry) const {
    Ints values(plan_.sizes.variables.size());
    for (const om::Growth& growth : plan_.growth) values[growth.variable] = session_.state_length();
    for (const Axis& axis : OpenAxes()) values[VariableOf(axis)] = SizeOn(axis);
    for (const auto& [operation, left, right] : plan_.sizes.steps)
      values.push_back(operation == SizeOperation::kConstant ? left
                                                             : Apply(operation, values[left], values[right]));
    return values[entry];
  }

  void AddOpenAxes(size_t input, std::vector<Axis>& axes) const {
    for (size_t index = 0; index < plan_.inputs.places[input].sizes.size(); ++index) {
      if (plan_.sizes.IsInputVariable(VariableOf({input, index}))) axes.push_back({input, index});
    }
  }

  std::vector<Axis> OpenAxes() const {
    std::vector<Axis> axes;
    for (size_t input = 0; input < plan_.inputs.size(); ++input) AddOpenAxes(input, axes);
    return axes;
  }

  std::vector<Axis> UndecidedAxes(size_t input) const {
    std::vector<Axis> axes;
    AddOpenAxes(input, axes);
    std::erase_if(axes, [&](const Axis& axis) { return chosen_[VariableOf(axis)]; });
    return axes;
  }

  /// Other axes of that input may have the same dimension.
  Status Set(const Axis& axis, int64_t size) {
    const std::span<const int64_t> present = session_.inputs()[axis.input].shape;
    Shape shape(present.begin(), present.end());
    for (size_t index = 0; index < shape.size(); ++index) {
      if (VariableOf({axis.input, index}) == VariableOf(axis)) shape[index] = size;
    }
    chosen_[VariableOf(axis)] = true;
    const ShapeRequest request{axis.input, shape};
    return session_.SetInputShapes({&request, 1});
  }

  const om::LoadedPlan& plan_;
  Session& session_;
  std::vector<bool> chosen_;  ///< For each variable.
};

}  // namespace

Result<std::vector<RunSize>> ChooseSizes(const Model& model, Session& session,
                                         const std::vector<InputFile>& files, const GivenSizes& given) {
  std::vector<ShapeRequest> shapes;
  shapes.reserve(given.shapes.size() + files.size());
  for (const InputShape& input : given.shapes) shapes.push_back({input.name, input.shape});
  for (const InputFile& file : files)
    if (!IsRawFile(file.path)) shapes.push_back({file.input, file.tensor.shape()});
  OMLITE_TRY(session.SetInputShapes(shapes));
  if (model.gear_count() > 1) OMLITE_TRY(ChooseGear(model, session, files, shapes));

  const om::LoadedPlan& plan = model.contents().plans[session.gear()];
  DimensionChooser chooser(plan, session);
  std::optional<int64_t> length;
  for (const ShapeRequest& request : shapes) OMLITE_TRY(chooser.Note(request));
  for (const DimensionRange& dimension : given.dimensions) {
    if (!plan.growth.empty() && dimension.name == LengthName(plan)) {
      length = dimension.low;
    } else if (!IsFixedAt(model.contents(), session, dimension)) {
      OMLITE_TRY(chooser.Choose(dimension.name, dimension.low));
    }
  }
  OMLITE_TRY(chooser.ChooseByLengths(files));
  for (const InputFile& file : files) {
    const TensorInfo& input = session.inputs()[file.input];
    if (IsRawFile(file.path)) {
      OMLITE_TRY(chooser.CheckLength(file));
    } else if (!std::ranges::equal(input.shape, file.tensor.shape())) {
      return Error(Code::kInvalidArgument, "'{}' holds {}, but the other inputs' sizes make input {} {}",
                   file.path, ToString(file.tensor.type()), Quote(input.name),
                   FormatType(input.dtype, input.shape));
    }
  }
  if (length) OMLITE_TRY(FillStates(model.contents(), session, *length));
  OMLITE_TRY(chooser.ChooseOneStep());
  return chooser.Describe();
}

}  // namespace omlite::tools
