import { loadBundle } from "./load-bundle";

loadBundle("inside");
