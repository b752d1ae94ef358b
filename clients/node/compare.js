// Compares two recordings on a voicelr server, from the protos alone.
//   npm ci && node compare.js 127.0.0.1:50051 lab suspect.wav call.amr
// Like the SDK, it reads VOICELR_TOKEN, VOICELR_CA_FILE, VOICELR_CERT_FILE and VOICELR_KEY_FILE.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const PIECE = 1 << 20;
const [server, system, knownPath, questionedPath] = process.argv.slice(2);

const { VOICELR_TOKEN: token, VOICELR_CA_FILE: ca, VOICELR_CERT_FILE: cert, VOICELR_KEY_FILE: key } = process.env;
const loopback = /^(localhost|127(\.\d+){3}|\[::1\]):\d+$/.test(server);
const credentials =
  loopback && !ca && !cert
    ? grpc.credentials.createInsecure()
    : grpc.credentials.createSsl(...[ca, key, cert].map((path) => (path ? readFileSync(path) : null)));
const options = loopback ? { "grpc.enable_http_proxy": 0 } : {};
const metadata = new grpc.Metadata();
if (token) metadata.set("authorization", `Bearer ${token.trim()}`);

const includeDirs = [fileURLToPath(new URL("../../proto", import.meta.url))];
const protos = loadSync(["voicelr/api/v1/file.proto", "voicelr/api/v1/comparison.proto"], { includeDirs, arrays: true });
const api = grpc.loadPackageDefinition(protos).voicelr.api.v1;
const files = new api.FileService(server, credentials, options);
const comparisons = new api.ComparisonService(server, credentials, options);
const call = (service, method, request) => promisify(service[method].bind(service))(request, metadata);

async function upload(path) {
  const content = readFileSync(path);
  const sha256 = createHash("sha256").update(content).digest("hex");
  const missing = await call(files, "findMissingFiles", { sha256: [sha256] });
  if (missing.sha256.length) {
    await new Promise((resolve, reject) => {
      const stream = files.uploadFile(metadata, (error) => (error ? reject(error) : resolve()));
      stream.write({ sha256, recording: true });
      for (let at = 0; at < content.length; at += PIECE) stream.write({ data: content.subarray(at, at + PIECE) });
      stream.end();
    });
  }
  return { sha256, displayName: basename(path) };
}

try {
  const request = { system, known: [await upload(knownPath)], questioned: await upload(questionedPath) };
  const { name, log10Lr, verbal, warnings } = await call(comparisons, "createComparison", request);
  console.log(JSON.stringify({ name, log10Lr, verbal, warnings }));
} catch (error) {
  console.error(error.details ?? error.message);
  process.exitCode = 1;
}
