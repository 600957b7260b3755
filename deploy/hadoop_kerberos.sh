# shellcheck shell=bash disable=SC2034,SC2154
# The part of hadoop_cluster.sh for --kerberos: start Hadoop's small KDC, sign in, and name the
# settings that make every server ask for a ticket.
if ! command -v kinit >/dev/null; then
  echo "error: --kerberos needs kinit. On Debian and Ubuntu it is in the package krb5-user." >&2
  exit 2
fi
"$(dirname "$0")/fetch_jars.sh" "$jars/kdc" org.apache.hadoop:hadoop-minikdc:3.5.0 \
  org.apache.kerby:kerb{-{admin,client,common,core,crypto,identity,server,simplekdc,util},y-{asn1,config,pkix,util,xdr}}:2.0.3

rm -rf "$folder/kdc" && mkdir "$folder/kdc"
keytab=$folder/kdc/keytab server=hadoop/localhost@EXAMPLE.COM
echo "kdc.bind.address=localhost" >"$folder/kdc/settings"
"$java" -Dlevel=WARN -cp "$folder/logging:$jars/kdc/*:$jars/*" org.apache.hadoop.minikdc.MiniKdc \
  "$folder/kdc" "$folder/kdc/settings" "$keytab" hadoop/localhost HTTP/localhost client >"$folder/kdc.log" 2>&1 &
processes[kdc]=$!
await kdc "Do <CTRL-C>"

# The realm's names are not in DNS.
sed -i '/\[libdefaults\]/a dns_canonicalize_hostname = false\nrdns = false\ndns_lookup_kdc = false' "$folder/kdc/krb5.conf"
export KRB5_CONFIG=$folder/kdc/krb5.conf JDK_JAVA_OPTIONS=-Djava.security.krb5.conf=$folder/kdc/krb5.conf
KRB5CCNAME=FILE:$folder/kdc/tickets kinit -k -t "$keytab" client
variables=(KRB5_CONFIG "$KRB5_CONFIG" JDK_JAVA_OPTIONS "$JDK_JAVA_OPTIONS" KRB5CCNAME "FILE:$folder/kdc/tickets")

secure_core=(hadoop.security.authentication=kerberos hadoop.rpc.protection=privacy)
secure_hdfs=(dfs.{name,data}node.{kerberos.principal="$server",keytab.file="$keytab"}
  dfs.web.authentication.kerberos.principal=HTTP/localhost@EXAMPLE.COM dfs.block.access.token.enable=true
  dfs.data.transfer.protection=privacy ignore.secure.ports.for.testing=true dfs.permissions.enabled=false)
secure_yarn=(yarn.{resource,node}manager.{principal="$server",keytab="$keytab"}
  yarn.nodemanager.env-whitelist=JAVA_HOME,PATH,LANG,KRB5_CONFIG,JDK_JAVA_OPTIONS) # but no ticket
