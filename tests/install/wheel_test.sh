#!/usr/bin/env bash
# Installs a wheel into a fresh environment, and uses it beside onnx and onnxruntime.
# Usage: wheel_test.sh SOURCE BUILD WHEEL
wheel=$(realpath "$3")
# shellcheck source=tests/install/common.sh
. "$1/tests/install/common.sh"

python3 -m venv environment
environment/bin/pip install --quiet --disable-pip-version-check "$wheel"

echo "It needs no library but the system's C and C++ ones"
package=$(environment/bin/python -c 'import omlite; print(omlite.__path__[0])')
for file in "$package"/_native*.so "$package"/bin/*; do
  others=$(ldd "$file" | grep -F ' => ' | grep -Fv "$work" | grep -Ev '^\s(libc|libm|libstdc\+\+|libgcc_s|libz)\.so' || true)
  [[ -z $others ]] || fail "$file needs $others"
done

echo "Its commands work"
environment/bin/atc-lite "$demo" >/dev/null
environment/bin/omlite bench fashion.om --runs 1 >/dev/null
environment/bin/python -c 'import omlite; assert omlite.profile("fashion.om")["tasks"]'

echo "It agrees with onnxruntime in one process, whichever is imported first"
environment/bin/pip install --quiet --disable-pip-version-check -r "$source/bench/requirements.txt"
for order in "omlite, onnx, onnxruntime" "onnxruntime, onnx, omlite"; do
  environment/bin/python - "$demo" <<END
import $order, numpy, sys
session = omlite.Session(omlite.compile(onnx.load(sys.argv[1])))
inputs = {"image": numpy.random.default_rng(0).random(session.model.inputs[0].shape, numpy.float32)}
expected = onnxruntime.InferenceSession(sys.argv[1]).run(None, inputs)
numpy.testing.assert_allclose(list(session.run(inputs).values()), expected, atol=1e-4)
END
done
