import { loadBundle } from "./load-bundle";

loadBundle("full-run");
