// A bundle of its own, so that a run which inspects nothing never reads the rules.
import "../addons/inspect/worker";
