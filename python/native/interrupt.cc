#include "omlite/python/native/interrupt.h"

#include "omlite/python/native/binding.h"

namespace omlite::python {
namespace {

// These Python objects live as long as the process.
nb::handle get_handler;
nb::handle default_handler;
unsigned long main_thread = 0;

std::atomic<std::atomic<bool>*> watched_flag = nullptr;
std::atomic<bool> was_interrupted = false;
struct sigaction earlier_action;

void OnInterrupt(int /*signal*/) {
  if (std::atomic<bool>* flag = watched_flag; flag != nullptr && !flag->exchange(true))
    was_interrupted = true;
  PyErr_SetInterrupt();
}

}  // namespace

void InterruptWatch::Prepare() {
  // The `signal` module wraps these in a search of an enumeration, which takes longer than a small model's
  // run.
  const nb::module_ signals = nb::module_::import_("_signal");
  get_handler = nb::getattr(signals, "getsignal").release();
  default_handler = nb::getattr(signals, "default_int_handler").release();
  main_thread =
      nb::cast<unsigned long>(nb::module_::import_("threading").attr("main_thread")().attr("ident"));
}

InterruptWatch::InterruptWatch(std::atomic<bool>& flag) {
  if (PyThread_get_thread_ident() != main_thread || !get_handler(SIGINT).is(default_handler)) return;
  watched_flag = &flag;
  struct sigaction action = {};
  action.sa_handler = OnInterrupt;
  action.sa_flags = SA_ONSTACK;
  is_watching_ = sigaction(SIGINT, &action, &earlier_action) == 0;
}

InterruptWatch::~InterruptWatch() {
  if (!is_watching_) return;
  sigaction(SIGINT, &earlier_action, nullptr);
  std::atomic<bool>* flag = watched_flag.exchange(nullptr);
  if (was_interrupted.exchange(false)) *flag = false;
}

}  // namespace omlite::python
