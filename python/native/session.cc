#include "omlite/engine/session.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <mutex>

#include "omlite/base/error.h"
#include "omlite/base/text.h"
#include "omlite/engine/lookup.h"
#include "omlite/python/native/arrays.h"
#include "omlite/python/native/binding.h"
#include "omlite/python/native/interrupt.h"
#include "omlite/python/native/model.h"
#include "omlite/tools/run/states.h"

namespace omlite::python {
namespace {

struct Cancellation {
  std::atomic<bool> is_set = false;
};

void RaiseIfInterrupted() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

RunOptions::Clock::time_point DeadlineAfter(std::optional<double> seconds) {
  constexpr double kCentury = 100.0 * 365 * 24 * 3600;  // More would overflow the clock.
  if (!seconds) return RunOptions::Clock::time_point::max();
  if (!(*seconds >= 0))
    Raise(Error(Code::kInvalidArgument, "a timeout is 0 or more seconds, or None, not {}", *seconds));
  const std::chrono::duration<double> allowed(std::min(*seconds, kCentury));
  return RunOptions::Clock::now() + std::chrono::duration_cast<RunOptions::Clock::duration>(allowed);
}

std::vector<nb::str> NamesOf(std::span<const TensorInfo> infos) {
  std::vector<nb::str> names;
  for (const TensorInfo& info : infos) names.push_back(TextOf(info.name));
  return names;
}

class HeldSession {
 public:
  HeldSession(nb::handle source, const SessionOptions& options)
      : held_(nb::isinstance<HeldModel>(source) ? nb::borrow(source) : nb::type<HeldModel>()(source)),
        model_(nb::cast<const HeldModel&>(held_).model),
        session_(OrRaise(Session::Create(model_, options))),
        input_names_(NamesOf(model_.inputs())),
        output_names_(NamesOf(model_.outputs())) {}

  nb::object model() const { return held_; }

  nb::dict Run(nb::handle given, std::optional<double> timeout, Cancellation* cancellation) {
    const RunOptions::Clock::time_point deadline = DeadlineAfter(timeout);
    const std::vector<Array> inputs = InputsFrom(given);
    const auto turn = TakeTurn(deadline);
    BindInputs(inputs);
    std::vector<Array> outputs = BindOutputs();

    Cancellation own;
    std::atomic<bool>& cancel = (cancellation != nullptr ? cancellation : &own)->is_set;
    const Status status = [&] {
      const InterruptWatch watch(cancel);
      return WithoutGil([&] { return session_.Run({.deadline = deadline, .cancel = &cancel}); });
    }();
    if (!status) RaiseIfInterrupted();
    OrRaise(status);

    nb::dict results;
    for (size_t i = 0; i < outputs.size(); ++i) {
      const TensorInfo& info = session_.outputs()[i];
      if (info.sized_by_data)
        outputs[i] = CopyOf(info.dtype, OrRaise(session_.OutputShape(i)), OrRaise(session_.OutputBytes(i)));
      results[output_names_[i]] = Finished(outputs[i], info.dtype);
    }
    return results;
  }

  void ResetState() {
    const auto turn = TakeTurn();
    session_.ResetState();
  }

  nb::dict GetState() {
    const auto turn = TakeTurn();
    nb::dict states;
    const std::vector<Tensor> tensors = OrRaise(tools::CopyStates(session_));
    for (size_t i = 0; i < tensors.size(); ++i) {
      const Tensor& tensor = tensors[i];
      states[TextOf(session_.states()[i].name)] =
          Finished(CopyOf(tensor.dtype(), tensor.shape(), tensor.bytes()), tensor.dtype());
    }
    return states;
  }

  void SetState(const nb::dict& states) {
    const auto turn = TakeTurn();
    std::vector<Tensor> tensors = OrRaise(tools::CopyStates(session_));
    for (const auto& [name, value] : states) {
      const size_t index =
          OrRaise(engine::FindTensor(model_.contents().states, om::Region::kState, BytesOf(name), {}));
      const TensorInfo& info = session_.states()[index];
      const Array array = ArrayForInput(value, info.dtype, info.name);
      const bool may_differ = session_.state_capacity() > 0 && array.shape.size() == info.shape.size();
      if (!may_differ && !std::ranges::equal(array.shape, info.shape))
        Raise(Error(Code::kInvalidArgument, "state {} is {} at the sizes of the last run, not {}",
                    Quote(info.name), ToString(info.shape), ToString(array.shape)));
      tensors[index] = Tensor({info.dtype, {array.shape.begin(), array.shape.end()}});
      std::ranges::copy(array.bytes, tensors[index].mutable_bytes().begin());
    }
    OrRaise(tools::SetStates(session_, tensors));
  }

  int64_t StateLength() {
    const auto turn = TakeTurn();
    return session_.state_length();
  }

  int64_t StateCapacity() const { return session_.state_capacity(); }

  void TruncateState(int64_t length) {
    const auto turn = TakeTurn();
    OrRaise(session_.TruncateState(length));
  }

  void SetSeed(uint64_t seed) {
    const auto turn = TakeTurn();
    session_.SetSeed(seed);
  }

 private:
  static Array CopyOf(DataType type, std::span<const int64_t> shape, std::span<const std::byte> bytes) {
    Array array = NewArray(type, shape);
    std::ranges::copy(bytes, array.bytes.begin());
    return array;
  }

  /// Whoever has the turn may need the GIL to finish, so the wait is without it.
  std::unique_lock<std::timed_mutex> TakeTurn(
      RunOptions::Clock::time_point deadline = RunOptions::Clock::time_point::max()) {
    constexpr std::chrono::milliseconds kPatience(20);
    std::unique_lock turn(mutex_, std::try_to_lock);
    while (!turn && !WithoutGil([&] { return turn.try_lock_for(kPatience); })) {
      RaiseIfInterrupted();
      if (RunOptions::Clock::now() >= deadline)
        Raise({Code::kDeadlineExceeded, "the run passed its deadline while another thread used the session"});
    }
    return turn;
  }

  std::vector<Array> InputsFrom(nb::handle given) const {
    if (!nb::isinstance<nb::dict>(given) && !nb::hasattr(given, "keys"))
      throw nb::type_error("run() takes a dict of arrays by the inputs' names");
    const nb::dict values = nb::isinstance<nb::dict>(given)
                                ? nb::borrow<nb::dict>(given)
                                : nb::borrow<nb::dict>(nb::handle(&PyDict_Type)(given));
    const std::span<const TensorInfo> infos = model_.inputs();
    if (values.size() != infos.size()) RefuseNames(values);
    std::vector<Array> inputs;
    inputs.reserve(infos.size());
    for (size_t i = 0; i < infos.size(); ++i) {
      const nb::object value = nb::borrow(PyDict_GetItem(values.ptr(), input_names_[i].ptr()));
      if (!value.is_valid()) RefuseNames(values);
      inputs.push_back(ArrayForInput(value, infos[i].dtype, infos[i].name));
    }
    return inputs;
  }

  [[noreturn]] void RefuseNames(const nb::dict& values) const {
    for (const auto& [name, value] : values)
      OrRaise(engine::FindTensor(model_.contents().plans[0].inputs, om::Region::kInput, BytesOf(name), {})
                  .status());
    std::string missing;
    for (size_t i = 0; i < input_names_.size(); ++i) {
      if (!values.contains(input_names_[i]))
        missing += (missing.empty() ? "" : ", ") + Quote(model_.inputs()[i].name);
    }
    Raise(Error(Code::kInvalidArgument, "a run needs every input, and these were not given: {}", missing));
  }

  void BindInputs(const std::vector<Array>& inputs) {
    shapes_.clear();
    for (size_t i = 0; i < inputs.size(); ++i) shapes_.push_back({i, inputs[i].shape});
    OrRaise(session_.SetInputShapes(shapes_));
    for (size_t i = 0; i < inputs.size(); ++i) OrRaise(session_.BindInputBytes(i, inputs[i].bytes));
  }

  /// An output that data sizes stays in the arena, since its bound may be far above its size.
  std::vector<Array> BindOutputs() {
    std::vector<Array> outputs(output_names_.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      const TensorInfo& info = session_.outputs()[i];
      if (!info.sized_by_data) outputs[i] = NewArray(info.dtype, info.shape);
      OrRaise(info.sized_by_data ? session_.UnbindOutput(i) : session_.BindOutputBytes(i, outputs[i].bytes));
    }
    return outputs;
  }

  nb::object held_;
  const Model& model_;
  Session session_;
  std::vector<nb::str> input_names_;
  std::vector<nb::str> output_names_;
  std::vector<ShapeRequest> shapes_;
  std::timed_mutex mutex_;
};

}  // namespace

void DefineSession(nb::module_& module) {
  InterruptWatch::Prepare();
  nb::class_<Cancellation>(module, "Cancellation", "Lets another thread end the runs that were given it.")
      .def(nb::init<>())
      .def_prop_rw(
          "cancelled", [](const Cancellation& self) { return self.is_set.load(); },
          [](Cancellation& self, bool is_set) { self.is_set = is_set; },
          "While it is true, those runs raise Error.");

  const auto create = [](HeldSession* self, nb::handle model, int threads, uint64_t seed, bool check,
                         const std::optional<std::string>& simd) {
    new (self) HeldSession(
        model,
        {.threads = threads, .simd_target = simd ? simd->c_str() : nullptr, .check = check, .seed = seed});
  };
  nb::class_<HeldSession>(module, "Session",
                          "One model's working memory, state and threads. Threads that share it take turns.")
      .def("__init__", create, nb::arg("model"), nb::arg("threads") = 1, nb::kw_only(), nb::arg("seed") = 0,
           nb::arg("check") = false, nb::arg("simd") = nb::none(),
           "Takes a Model, or an .om file's path or bytes. With `check`, runs also prove the programs free "
           "of races.")
      .def_prop_ro("model", &HeldSession::model, "The Model that it runs.")
      .def("run", &HeldSession::Run, nb::arg("inputs"), nb::kw_only(), nb::arg("timeout") = nb::none(),
           nb::arg("cancellation") = nb::none(),
           "Computes {name: array} from {name: array}, at the arrays' sizes, and without the GIL.\n\n"
           "The results are new arrays. It raises Error if it fails or takes more than `timeout` seconds. "
           "After that, "
           "or after Ctrl-C, a state that runs overwrite is unspecified, and the session stays usable.")
      .def("reset_state", &HeldSession::ResetState,
           "Gives every state its first value, as at the start of a stream.")
      .def("get_state", &HeldSession::GetState, "A copy of each state, by its input's name.")
      .def("set_state", &HeldSession::SetState, nb::arg("states"),
           "Sets the states that are named: all of them, or on an error none.")
      .def_prop_ro("state_length", &HeldSession::StateLength, "The positions that growing states hold.")
      .def_prop_ro("state_capacity", &HeldSession::StateCapacity,
                   "The positions that they have room for; 0 if none grows.")
      .def("truncate_state", &HeldSession::TruncateState, nb::arg("length"),
           "Forgets the positions from `length` on.")
      .def("set_seed", &HeldSession::SetSeed, nb::arg("seed"), "Restarts the random numbers.");
}

}  // namespace omlite::python
