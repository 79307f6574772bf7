import { loadBundle } from "./load-bundle";

loadBundle("gate");
