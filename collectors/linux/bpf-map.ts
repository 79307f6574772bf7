import { close } from "./files";
import { addressOf, syscall, words } from "./libc";
import { fieldOf, listProcNumbers, readProcText } from "./proc/read";

const BPF_MAP_LOOKUP_ELEM = 1;
const BPF_MAP_GET_FD_BY_ID = 14;
const BPF_MAP_TYPE_HASH = "1";
const WORD = 8;

/** Reads a hash map of numbers that another program has made and fills. */
export class BpfMap {
  private readonly key = Buffer.alloc(WORD);
  private readonly value = Buffer.alloc(WORD);

  private constructor(private readonly descriptor: number) {}

  static open(id: number): BpfMap | undefined {
    const descriptor = syscall("bpf", BPF_MAP_GET_FD_BY_ID, words(id, 0), 2 * WORD);
    return descriptor < 0 ? undefined : new BpfMap(descriptor);
  }

  has(key: number): boolean {
    this.key.writeUInt32LE(key);
    const request = words(this.descriptor, addressOf(this.key), addressOf(this.value), 0);
    return syscall("bpf", BPF_MAP_LOOKUP_ELEM, request, request.length) === 0;
  }

  close(): void {
    close(this.descriptor);
  }
}

/** The id of the map that a process holds, and that has this key. Loaders differ in what they call their maps. */
export function findMapWith(pid: number, key: number): number | undefined {
  const descriptions = listProcNumbers(`${pid}/fdinfo`).map(
    (fd) => readProcText(`${pid}/fdinfo/${fd}`) ?? "",
  );
  return descriptions
    .filter((text) => fieldOf(text, "map_type") === BPF_MAP_TYPE_HASH)
    .filter((text) => ["key_size", "value_size"].every((size) => Number(fieldOf(text, size)) <= WORD))
    .map((text) => Number(fieldOf(text, "map_id")))
    .find((id) => {
      const map = BpfMap.open(id);
      const hasKey = map?.has(key);
      map?.close();
      return hasKey;
    });
}
