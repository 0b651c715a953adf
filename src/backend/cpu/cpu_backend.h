#pragma once

#include "backend/backend.h"

namespace randlearn::cpu {

template <class T>
std::unique_ptr<Backend<T>> make_backend(Context& context);

}  // namespace randlearn::cpu
