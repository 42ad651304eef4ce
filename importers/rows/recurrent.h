#pragma once

#include "omlite/importers/context.h"

namespace omlite::importer {

/// Gives what the recurrent weights multiply, from the hidden state as [directions, batch, size].
using Recall = Value (*)(Builder& b, Value hidden);

/// The handler of LSTM. A null `recall` leaves the state as it is.
Values LstmRecalling(Context& c, Recall recall);

}  // namespace omlite::importer
