"""ONNX's own tests of Cast, QuantizeLinear and DequantizeLinear, as the installed package generates them."""

import importlib
import warnings

import ml_dtypes
import numpy as np
import onnx
from onnx.backend.test.case import node as node_cases
from test_support import PeerTest, codes

with warnings.catch_warnings(action="ignore"):
    for module in ("cast", "quantizelinear", "dequantizelinear"):
        importlib.import_module(f"{node_cases.__name__}.{module}")

E8M0_MODES = {b"up": "up", b"down": "down", b"nearest": "nearest-away"}


def as_array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


def cases_of(op_type):
    """Each test's name, attributes, inputs and expected output."""
    for case in node_cases._NodeTestCases:
        (node,) = case.model.graph.node
        if node.op_type == op_type:
            ((inputs, (output,)),) = case.data_sets
            attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
            yield case.name, attributes, list(map(as_array, inputs)), as_array(output)


def is_integer(dtype):
    return "int" in dtype.name


class OnnxNodes(PeerTest):
    def test_cast(self):
        passed, partly = [], []
        for name, attributes, (x,), expected in cases_of("Cast"):
            with self.subTest(name):
                options = ["--profile", "onnx-24" if attributes.get("saturate", 1) else "onnx-24-nosaturate"]
                if "round_mode" in attributes:
                    options += ["--round", E8M0_MODES[attributes["round_mode"]]]
                formats = ["--from", x.dtype.name, "--to", expected.dtype.name]
                defined = np.full(x.shape, True)
                if is_integer(expected.dtype) and not is_integer(x.dtype):
                    # The schema leaves a float outside the integer's range undefined; these tests let it wrap.
                    limits = ml_dtypes.iinfo(expected.dtype)
                    defined = (x >= limits.min) & (x <= limits.max)
                self.assertTrue(defined.any())
                for engine in ("reference", "native"):
                    self.exactile("convert", *formats, *options, "--engine", engine, self.save("x", x), "y.npy")
                    self.assert_same(codes(np.load(self.folder / "y.npy"))[defined], expected[defined])
                (passed if defined.all() else partly).append(name)
        print(f"Cast: {len(passed)} tests pass whole, and {len(partly)} wherever the schema defines a result")
        self.assertGreaterEqual(len(passed), 50)

    def check_linear(self, op_type, op):
        passed = []
        for name, attributes, inputs, expected in cases_of(op_type):
            with self.subTest(name):
                for key in attributes.keys() & {"output_dtype", "precision"}:
                    attributes[key] = onnx.helper.tensor_dtype_to_np_dtype(attributes[key]).name
                tensors = dict(zip(("x", "scale", "zero_point"), inputs, strict=False))
                self.assert_same(self.run_op(op, **tensors, **attributes)["out"], expected)
                passed.append(name)
        print(f"{op_type}: {len(passed)} tests pass")
        self.assertGreaterEqual(len(passed), 13)

    def test_quantize_linear(self):
        self.check_linear("QuantizeLinear", "quantize_linear")

    def test_dequantize_linear(self):
        self.check_linear("DequantizeLinear", "dequantize_linear")
