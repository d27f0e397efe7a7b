# These need outside packages, which `./dev nightly` installs, and the last downloads a model.
foreach(name block_peers onnx_nodes checkpoint)
  exactile_python_test(nightly.${name} test_${name} PYTHON ${PROJECT_SOURCE_DIR}/build/peers/bin/python)
endforeach()
