import { operation, route } from "@/lib/http/route";
import { runtime } from "@/lib/runtime";
import { getStorage, storageSchema } from "@/lib/storage/get";

export const { GET, POST, PUT, PATCH, DELETE, OPTIONS } = route({
  GET: operation(
    {
      summary: "Get the database's size, and the room left on its disk",
      access: ["admin"],
      reply: storageSchema,
    },
    ({ ctx }) => getStorage(ctx, runtime().disk),
  ),
});
