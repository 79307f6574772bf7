require("node:worker_threads").parentPort.postMessage(eval("'ran'"));
