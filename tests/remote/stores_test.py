"""Jobs on Azurite and on an S3 server, compared with the same jobs on a disk."""

import gzip
import itertools
import random
import signal
import socket
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import servers
from jobs import JobTest
from proxy import Proxy

PARAMETERS = 'DECLARE EXTERNAL @in string = ""; DECLARE EXTERNAL @out string = "";'
REPORT = PARAMETERS + """
@visits = EXTRACT user int, region string, query string, seconds int?, day DateTime, part string
          FROM @in + "/{day:yyyy}/{day:MM}/{day:dd}/visits {part}.csv" USING Extractors.Csv();
@totals = SELECT region, day, SUM(seconds) AS total, COUNT(*) AS visits FROM @visits GROUP BY region, day;
OUTPUT @totals TO @out + "/totals.csv" ORDER BY region, day USING Outputters.Csv(outputHeader : true);
OUTPUT @visits TO @out + "/all.tsv" USING Outputters.Tsv();
OUTPUT @visits TO @out + "/by/{region}.csv.gz" USING Outputters.Csv();
@none = SELECT user FROM @visits WHERE user < 0;
OUTPUT @none TO @out + "/none.csv" USING Outputters.Csv();
"""
COPY = PARAMETERS + """
@rows = EXTRACT user int, region string, query string, seconds int? FROM @in USING Extractors.Csv();
OUTPUT @rows TO @out USING Outputters.Csv();
"""
REGIONS = ["en-us", "Köln, Bonn", "a+b=c?", "100%"]
OUTPUTS = ["totals.csv", "all.tsv", "none.csv", *(f"by/{region}.csv.gz" for region in REGIONS)]


def visits(seed, count):
    pick = random.Random(seed)
    return "".join(f'{pick.randrange(10**6)},"{pick.choice(REGIONS)}","{pick.randbytes(40).hex()}",'
                   f'{pick.choice(["", pick.randrange(900)])}\r\n' for _ in range(count)).encode()


LARGE = visits(0, 200_000)
FEW = {"few/2016/02/29/visits a.csv": LARGE, "few/2016/02/29/visits b+ü.csv": visits(1, 900),
       "few/2016/03/01/visits a.csv": b"", "few/2016/03/02/visits a.csv": visits(2, 5),
       "few/2016/03/02/other.csv": b"not this", "few/2016/03/02/visits c.csv/deeper.csv": b"nor this"}
LARGE_KEY = next(iter(FEW))
MANY = {f"many/2017/{1 + n % 12:02}/{1 + n % 25:02}/visits {n}.csv": visits(n, 2) for n in range(6000)}


def content(name, data):
    return gzip.decompress(data) if name.endswith(".gz") else data


class StoreTests:
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.store = cls.enterClassContext(cls.server(cls.folder / "server"))
        cls.store.create("box")
        cls.url = cls.store.url("box")
        cls.lay_out(FEW)

    @classmethod
    def lay_out(cls, files):
        for name, data in files.items():
            (cls.root / name).parent.mkdir(parents=True, exist_ok=True)
            (cls.root / name).write_bytes(data)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda name: cls.store.put("box", name, files[name]), files))

    def through(self, proxy):
        return self.store.variables(proxy.origin, self.store.secret)

    def copy(self, source, target, environment=None, status=0, flags=()):
        command = self.command(COPY, *flags, **{"in": source, "out": target})
        return self.finish(command, self.store.environment if environment is None else environment, status)

    def check_report(self, source, target, environment, *flags):
        self.finish(self.command(REPORT, **{"in": f"/{source}", "out": "/expected"}), {})
        self.finish(self.command(REPORT, *flags, **{"in": f"{self.url}/{source}", "out": f"{self.url}/{target}"}),
                    environment)
        for name in OUTPUTS:
            expected = (self.root / "expected" / name).read_bytes()
            self.assertTrue(content(name, self.store.get("box", f"{target}/{name}")) == content(name, expected), name)

    def test_same_bytes_as_from_disk(self):
        self.check_report("few", "plain", self.store.environment)
        self.check_report("few", "tight", self.store.environment, "--threads", "3", "--memory", "128M")

    def test_6000_objects(self):
        self.lay_out(MANY)
        self.check_report("many", "of many", self.store.environment)

    def test_dropped_connections_and_503(self):
        faults = itertools.cycle(["busy", "cut", "drop", "lose"])
        seen = {}

        # Every request fails twice before it is let through. So does the rest of a range that was cut.
        def decide(request):
            name = request.command, request.path, request.headers.get("range", "").partition("-")[2]
            seen[name] = seen.get(name, 0) + 1
            if seen[name] == 1 and request.command == "POST" and "uploadId" in request.path:
                return "lose"
            return next(faults) if seen[name] <= 2 else None

        with Proxy(self.store.port, decide) as proxy:
            self.check_report("few", "flaky", self.through(proxy), "--memory", "256M")
        self.assertGreater(sum(count >= 3 for count in seen.values()), 15)

    def test_listing_is_narrowed_and_nothing_is_fetched_twice(self):
        with Proxy(self.store.port) as proxy:
            self.copy(f"{self.url}/few/2016/02/29/visits {{*}}.csv", "/copy.csv", self.through(proxy))
        listings = [path for _, path, span in proxy.requests if span is None]
        self.assertEqual(len(listings), 1)
        self.assertIn("prefix=few%2F2016%2F02%2F29%2Fvisits%20", listings[0])
        self.assertGreater(len(proxy.requests), 3)
        self.assertEqual(proxy.bytes_asked_for(), (self.root / "copy.csv").stat().st_size)

    def test_every_format(self):
        samples = "Microsoft.Analytics.Samples.Formats"
        formats = {"parquet": ("Outputters.Parquet(rowGroupRows : 50000)", "Extractors.Parquet()"),
                   "csv.gz": ("Outputters.Csv()", "Extractors.Csv()"),
                   "csv.zst": ("Outputters.Csv()", "Extractors.Csv()"),
                   "json": (f"new {samples}.Json.JsonOutputter()", f"new {samples}.Json.JsonExtractor()"),
                   "xml": (f'new {samples}.Xml.XmlOutputter("row")', f'new {samples}.Xml.XmlExtractor("row")')}
        write = f"""@all = EXTRACT user int, region string, query string, seconds int? FROM "/{LARGE_KEY}"
                    USING Extractors.Csv(); @rows = SELECT region, query FROM @all;
                    OUTPUT @rows TO "/rows.csv" USING Outputters.Csv();"""
        read = ""
        for number, (kind, (outputter, extractor)) in enumerate(formats.items()):
            write += f'OUTPUT @rows TO "{self.url}/rows.{kind}" USING {outputter};'
            read += f"""@r{number} = EXTRACT region string, query string FROM "{self.url}/rows.{kind}"
                                     USING {extractor};
                        OUTPUT @r{number} TO "/{kind}.csv" USING Outputters.Csv();"""
        self.finish(self.command(write), self.store.environment)
        fragments = self.store.get("box", "rows.xml").decode("utf-8-sig")
        self.store.put("box", "rows.xml", f"<rows>{fragments}</rows>".encode())
        self.finish(self.command(read, "--memory", "128M"), self.store.environment)
        for kind in formats:
            expected = (self.root / "rows.csv").read_bytes()
            self.assertTrue((self.root / f"{kind}.csv").read_bytes() == expected, kind)

    def test_job_replaces_the_object_that_it_reads(self):
        self.store.put("box", "both.csv", LARGE.replace(b"\r", b""))
        self.copy(f"{self.url}/both.csv", f"{self.url}/both.csv", flags=["--memory", "256M"])
        self.assertTrue(self.store.get("box", "both.csv") == LARGE)

    def test_file_functions(self):
        key = "few/2016/03/02/visits a.csv"
        self.finish(self.command(f"""
            DECLARE @there = FILE.EXISTS("{self.url}/{key}"); DECLARE @absent = FILE.EXISTS("{self.url}/few/2016");
            DECLARE @length = FILE.LENGTH("{self.url}/{key}");
            @rows = EXTRACT line string, uri = FILE.URI(), size = FILE.LENGTH(), time = FILE.MODIFIED()
                    FROM "{self.url}/few/2016/03/02/v{{*}}.csv" USING Extractors.Text(delimiter : '|', quoting : false);
            @facts = SELECT DISTINCT uri, size, Math.Abs((DateTime.UtcNow - time.Value).TotalHours) < 1 AS recent,
                                     @there AS there, @absent AS absent, @length AS length FROM @rows;
            OUTPUT @facts TO "/facts.csv" USING Outputters.Csv();"""), self.store.environment)
        size = len(FEW[key])
        self.assertEqual((self.root / "facts.csv").read_text(), f'"{self.url}/{key}",{size},True,True,False,{size}\n')

    def test_failed_job_leaves_old_objects(self):
        self.store.put("box", "kept.csv", b"old")
        self.store.put("box", "bad.csv", LARGE + b"oops,,,\r\n")
        for target in ("kept.csv", "never.csv"):
            with Proxy(self.store.port) as proxy:
                said = self.copy(f"{self.url}/bad.csv", f"{self.url}/{target}", self.through(proxy), 1)
            self.assertIn(f"{self.url}/bad.csv:200001: error", said)
        self.assertEqual(self.store.get("box", "kept.csv"), b"old")
        self.assertRaises(FileNotFoundError, self.store.get, "box", "never.csv")

    def test_refused_part_leaves_every_output(self):
        self.store.put("box", "refused/totals.csv", b"old")
        with Proxy(self.store.port, lambda request: "forbid" if "all.tsv" in request.path else None) as proxy:
            command = self.command(REPORT, **{"in": "/few", "out": f"{self.url}/refused"})
            self.assertIn("all.tsv: error: cannot write", self.finish(command, self.through(proxy), 1))
        self.assertEqual(self.store.get("box", "refused/totals.csv"), b"old")

    def test_signal_leaves_old_objects(self):
        self.store.put("box", "stopped.csv", b"old")
        sending = threading.Event()
        with Proxy(self.store.port, lambda request: request.command == "PUT" and (sending.set() or "busy")) as proxy:
            command = self.command(COPY, **{"in": f"/{LARGE_KEY}", "out": f"{self.url}/stopped.csv"})
            with self.start(command, self.through(proxy)) as job:
                self.assertTrue(sending.wait(60))
                job.terminate()
                self.assertIn("no output was changed", job.communicate()[0])
        self.assertEqual(job.returncode, -signal.SIGTERM)
        self.assertEqual(self.store.get("box", "stopped.csv"), b"old")

    def test_object_that_changes_fails_the_job(self):
        self.store.put("box", "moving.csv", visits(1, 10))

        def decide(request):
            if request.command == "GET":
                self.store.put("box", "moving.csv", visits(1, 10).replace(b"a", b"b"))

        with Proxy(self.store.port, decide) as proxy:
            said = self.copy(f"{self.url}/moving.csv", "/moved.csv", self.through(proxy), 1)
        self.assertIn("moving.csv: error: cannot read: the object changed", said)

    def test_clear_errors_that_hold_no_secret(self):
        origin = f"http://{servers.HOST}:{self.store.port}"
        wrong = self.store.secret[::-1]
        # Bound, so that nothing else can take the port, but not listening.
        closed = self.enterContext(socket.socket())
        closed.bind((servers.HOST, 0))
        dead = self.store.variables(f"http://{servers.HOST}:{closed.getsockname()[1]}", self.store.secret)
        for url, environment, cause in [(self.url, self.store.variables(origin, wrong), "refused the credentials"),
                                        (self.store.url("nobox"), self.store.environment, "there is no such"),
                                        (self.url, dead, "the connection to the server failed"),
                                        (self.url, {}, f"--mount {self.url}/=DIR")]:
            for source, target in [(f"{url}/a.csv", "/a.csv"), (f"{url}/{{*}}.csv", "/a.csv"),
                                   (f"/{LARGE_KEY}", f"{url}/a.csv")]:
                said = self.copy(source, target, environment, 1)
                self.assertIn(cause, said)
                for secret in (self.store.secret, wrong, servers.HOST, servers.S3.KEY_ID):
                    self.assertNotIn(secret, said)
        self.assertIn("there is no file", self.copy(f"{self.url}/absent.csv", "/a.csv", status=1))
        self.assertIn("--allow-empty", self.copy(f"{self.url}/absent{{*}}.csv", "/a.csv", status=1))

    def test_mount_wins(self):
        mount = "--mount", f"{self.url}/={self.root}"
        self.copy(f"{self.url}/{LARGE_KEY}", f"{self.url}/mounted.csv", {}, flags=mount)
        self.assertTrue((self.root / "mounted.csv").read_bytes() == LARGE)


class S3Test(StoreTests, JobTest):
    server = staticmethod(servers.s3)

    def test_tls_is_verified(self):
        key, certificate = self.folder / "key.pem", self.folder / "certificate.pem"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", key, "-out", certificate,
                        "-subj", "/CN=test", "-addext", f"subjectAltName=IP:{servers.HOST}"], check=True,
                       capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        paths = f"{self.url}/{LARGE_KEY}", f"{self.url}/secure.csv"
        with Proxy(self.store.port, tls=tls) as proxy:
            self.assertIn("certificate", self.copy(*paths, self.through(proxy), 1))
            self.assertEqual(proxy.requests, [])
            self.copy(*paths, self.through(proxy) | {"AWS_CA_BUNDLE": str(certificate)})
        self.assertTrue(self.store.get("box", "secure.csv") == LARGE)

    def test_only_jobs_that_reach_a_store_are_dynamic(self):
        unrelated = '@n = SELECT "s3://box/" AS n FROM @rows; OUTPUT @n TO "/n" USING Outputters.Csv();'
        self.finish(self.command(COPY + unrelated, "-o", "static", verb="build"), self.store.environment)
        self.assertEqual(self.libraries("static"), set())
        self.assertNotIn(b"curl_easy", (self.root / "static").read_bytes())
        said = self.finish(["./static", "--param", f"in={self.url}/a", "--param", "out=/a"], self.store.environment, 1)
        self.assertIn("usqlc build --param", said)
        self.finish(self.command(COPY, "-o", "dynamic", verb="build", out="s3://box/a"), self.store.environment)
        self.assertEqual(self.libraries("dynamic"), {"libcurl.so.4", "libcrypto.so.3", "libm.so.6", "libc.so.6"})
        for secret in self.store.environment.values():
            self.assertNotIn(secret.encode(), (self.root / "dynamic").read_bytes())


class AzureTest(StoreTests, JobTest):
    server = staticmethod(servers.azure)

    def test_server_that_never_answers(self):
        with socket.create_server((servers.HOST, 0)) as mute:
            environment = self.store.variables(f"http://{servers.HOST}:{mute.getsockname()[1]}", self.store.secret)
            self.assertIn("Timeout", self.copy(f"{self.url}/a.csv", "/a.csv", environment, 1))

    def test_parquet_fetches_only_the_columns_it_needs(self):
        self.finish(self.command(f"""@rows = EXTRACT user int, region string, query string, seconds int?
                                             FROM "/{LARGE_KEY}" USING Extractors.Csv();
                                     OUTPUT @rows TO "{self.url}/wide.parquet" USING Outputters.Parquet();"""),
                    self.store.environment)
        with Proxy(self.store.port) as proxy:
            self.finish(self.command(f"""@rows = EXTRACT user int FROM "{self.url}/wide.parquet"
                                                 USING Extractors.Parquet();
                                         OUTPUT @rows TO "/users.csv" USING Outputters.Csv();"""), self.through(proxy))
        self.assertEqual((self.root / "users.csv").read_bytes().count(b"\n"), LARGE.count(b"\n"))
        self.assertLess(proxy.bytes_asked_for(), len(self.store.get("box", "wide.parquet")) / 2)

    def test_spellings_and_shared_access_signature(self):
        environment = {"AZURE_STORAGE_SAS_TOKEN": self.store.shared_access_signature(),
                       "AZURE_STORAGE_SERVICE_ENDPOINT": f"http://{servers.HOST}:{self.store.port}/acct"}
        self.copy("wasbs://box@acct.blob.core.windows.net/few/2016/03/02/v{*}.csv",
                  "abfss://box@acct.dfs.core.windows.net/signed.csv", environment)
        self.assertEqual(self.store.get("box", "signed.csv"), visits(2, 5))
        self.assertIn("another account", self.copy("wasb://box@other/a.csv", "/a.csv", environment, 1))
