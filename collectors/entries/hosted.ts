import { loadBundle } from "../load-bundle";

loadBundle("run");
