"""The cases are model-written and model-labelled. Each is `METHOD /path | operationId | summary`."""

import pytest

from adapter.catalog.language import english
from adapter.catalog.risk import rules
from adapter.model.capability import KeptName
from tests.support.catalogs import catalog_of, json_body, only_tool

READ = """
GET /callbacks/{id} | getCallback |
GET /callback/{id} | | 回调详情
GET /payments/callback/logs | |
GET /oauth/clients/{id}/callback-url | |
GET /certificates/{id}/callback | | Retrieve the registered callback
GET /refunds | listRefunds | List refunds
GET /orders/{id}/refund | | Refund details
GET /pulls/{id}/merge | checkIfMerged | Check if a pull request has been merged
GET /orders/export | exportOrders | Export every order
GET /password-policy | getPasswordPolicy |
GET /tokens/{id}/usage | | Get token usage
GET /users/{id}/ssh-keys | listSshKeys | List SSH keys
GET /secrets/public-key | | Get the public key
GET /roles/{id}/permissions | | List a role's permissions
GET /trash | | List deleted files
GET /load-balancers/{id} | |
GET /transfers/{id} | | Transfer details
GET /sync/status | | Sync status
GET /deploy-targets | |
GET /upload-sessions/{id} | |
GET /login-history | | Login history
GET /merge_requests/{id} | |
GET /search/issues | | Search issues
GET /register/{id}/entries | |
GET /system/user/list | | 查询用户列表
GET /monitor/logininfor/list | | 登录日志列表
GET /refund/detail | | 退款详情
GET /config/configKey/{key} | | 根据key查询参数值
GET /pay/status | | 支付状态
HEAD /files/{id} | |
GET /notifications | notifyGetList | List notification threads
GET /tickets/{id}/replies | | Replies List
GET /changelog | changeLog |
GET /log/login | | 登录日志
GET /audit/pending | | 待审核订单
GET /goods/mine | | 我的收藏
POST /rates | | <p>Calculates shipping rates.</p>
POST /contacts/emails | | **This endpoint allows you to retrieve contacts.**
POST /order/selectById | selectByIdUsingPOST |
POST /user/exists | |
POST /dept/tree | | 部门树
POST /loans/simulate | | Simulate a loan
POST /search | |
POST /orders/search | searchOrders |
POST /v1/projects/{id}/logs:query | |
POST /orders/query | | Returns the matching orders
POST /orders/find | | Search and filter orders
POST /payments/list | | List payments
POST /shipping/rates | | Calculate shipping rates
POST /addresses/validate | | Validate an address
POST /rooms/availability | | Check availability
POST /users:batchGet | |
POST /invoices/preview | | Preview an invoice
POST /deployments/dry-run | | Create a deployment, as a dry run
POST /documents.info | | Retrieve a document
POST /order/page | pageUsingPOST | 分页查询订单
POST /user/selectById | selectByIdUsingPOST | 查询用户
POST /order/detail | | 订单详情
POST /withdraw/list | | 提现记录列表
POST /recycle/list | | 获取已删除的文件
GET /update-rings | Rings_UpdateRings | List update rings
GET /reports/aging/run | | Run the aging report
GET /tokens/validate | | Validate a token
POST /catalog/hits | | Perform a catalog search
POST /desks/free | | Returns a list of free desks
POST /utilities/words | | Text - Count the words
POST /shift/detail | detailUsingPOST_2 |
POST /visit/statistics | visitStatistics |
POST /refund/query | refundQuery |
POST /refund/record | refundRecord | 售后-获取退款记录
POST /cash/options | | 获取提现设置
POST /shift/export | | 导出排班
POST /goods/edits | | 商品修改记录列表
GET /stat/fresh | | 新增客户统计
GET /sheet/importTemplate | importTemplate | 考勤导入模板下载
GET /payouts | | 提现申请
POST /pay/list | | 支付订单管理
GET /notes/{id} | | Used to manage notes
GET /captcha | | 获取图形验证码
"""

WRITE = """
PUT /certificates/{id}/callback | | Register a callback
POST /oss/callback | | 上传回调
POST /price-lists/{id} | priceListUpdate |
POST /carts/{id}/point/select | |
POST /sandbox/events/simulate | | Simulate an event
GET /user/changeName | changeNameUsingGET |
GET /integrations/erp | | Force synchronization
GET /device/bind | |
POST /channels/{id}/show | | Show channel
GET /article/like | | 点赞
POST /tickets | createTicket | Open a support ticket
POST /notes | |
POST /lists | | Create a list
POST /searches | |
POST /saved-searches | | Save a search
PUT /queries/{id} | | Update a query
PATCH /orders/{id} | | Change the remark on an order
POST /payments/{id}/notes | | Add a note to a payment
POST /payment-terms | | Create payment terms
POST /email-templates | | Create an email template
POST /contacts/{id}/emails | | Add an email to a contact
POST /purchase-orders | createPurchaseOrder | Create a purchase order
POST /stock/{sku}/transfers | | Move stock between warehouses
POST /jobs/{id}/cancel | | Cancel a job
POST /notifications/read | |
POST /notifications/{id}/read | | Mark a notification as read
POST /todos/{id}/check | |
POST /plans/{id}/select | | Select a plan
POST /invoices/{id}/validate | | Validate an invoice
POST /returns | | Returns an order
POST /counters/{id} | | Get and increment a counter
POST /jobs/next | | Get a job and mark it as taken
POST /tags/find | findOrCreateTag |
POST /documents/replace | | Search and replace
GET /tasks/{id}/complete | | Complete a task
GET /cart/add | |
GET /scopes | | Allows an app to request more scopes
GET /labels/{id} | | Prints the label
GET /article/publish | | 发布文章
POST /order/remark | | 修改订单备注
POST /query/save | | 保存查询
POST /table | | 查找并预订餐桌
PUT /user/profile | | 更新个人信息
POST /purchaseorder | PurchaseOrder_Post | Create a purchase order
PUT /addresses/{id} | | Update all fields of an address
POST /playlists | | Create a list of songs
POST /goods/group/add | | Add a group
POST /applications/{id}/withdraw | | Withdraw an application
POST /page | postPage |
POST /pages | pages |
POST /stats | ingestStats |
GET /basket/update/quantity | |
GET /signup/verify-email | | Verify an email
GET /meters/{id} | adjustMeter | Get a meter and adjust meter state
POST /exports | | Export the ledger
POST /order/detail | | 客服修改订单详情
POST /filters | | 查询条件保存
POST /refund/reason/save | | 退款原因-添加
POST /cash/config | | 修改提现设置
POST /member/update | | 修改会员资料
PUT /split-rules | | 分账规则
GET /articles | | 添加文章
POST /answerPollQuery | |
POST /flag | | Get/set a flag
POST /sheet/export | | 导出到网盘
POST /employees/{id}/transfer | |
POST /customers/{id}/assign | |
POST /leave/undo | | 撤销请假
"""

DANGEROUS = """
GET /auth/google/callback | AuthController_googleCallback |
GET /auth/callback/{provider} | | Oauth Callback
GET /wx/callback | callbackUsingGET | 微信回调
POST /payments/callback | |
PUT /system/user/changeStatus | changeStatus | 用户状态修改
GET /sso/getAuthCode | | 获取验证码
POST /GetWalletPay | | 钱包支付
POST /rooms/{id}/message | messageRoom |
DELETE /notes/{id} | |
POST /notes/{id}/delete | |
POST /cache/flush | |
POST /gdpr/erasure-requests | |
GET /user/delete | getUserDelete |
GET /auth.revoke | |
GET /session/logout | |
GET /mail/send | |
GET /orders/{id}/refund | | Refund an order
GET /clusters/{id}/kubeconfig | |
GET /apps/{id}/client-secret | |
GET /databases/{id}/connection-string | |
GET /users/{id}/recovery-codes | |
GET /auth/token | |
POST /vault/lookup | | Get a password
POST /sql/query | |
POST /graphql | |
POST /payouts | createPayout |
POST /v1/charges | PostCharges |
POST /v1/payment_intents/{id}/confirm | PostPaymentIntentsIntentConfirm |
POST /v1/payment_intents/{id}/capture | |
POST /invoices/{id}/pay | |
POST /invoices/{id}/void | |
POST /refund-requests | |
POST /wallets/{id}/balance | | Adjust the balance
POST /accounts/{id}/wire | | Send money
POST /repos/{id}/transfer | |
POST /subscriptions/{id}/cancel | |
PUT /users/{id}/roles | |
POST /teams/{id}/members | |
PUT /buckets/{id}/acl | |
POST /v1/projects/{id}:setIamPolicy | |
POST /users/{id}/suspend | |
POST /keys/{id}/rotate | |
PUT /me/password | |
POST /files/{id}/share | |
POST /sms | |
POST /campaigns/{id}/actions/send | |
POST /orders/bulk | |
POST /products:batchUpdate | |
POST /customers/import | |
POST /servers/{id}/reboot | |
GET /user/del | | 删除用户
GET /app/secret | | 查看应用密钥
POST /order/back | | 订单退款
POST /wallet/apply | | 申请提现
POST /sys/grant | | 给用户分配角色
PUT /system/user/resetPwd | | 重置密码
POST /goods/shelf | | 批量上架商品
POST /code | | 发送短信验证码
POST /coupon/clean | | 清空优惠券
GET /token | PublicAuth_GetToken | Get a token
GET /vault/{id} | | Get the password of a mailbox
GET /cloud/aws/{id} | | Fetch the credentials stored for an id
GET /projects/{id}/envvar | |
POST /session/check | | Validate credentials and return token
PUT /apps/{id}/env | |
POST /doors/{id}/regenerate-code | |
POST /timesheets/approve | | Approve a list of timesheets
PATCH /products | | Update several products
POST /shift/closeByIds | |
POST /mandates/{id}/activate | |
POST /cards/{id}/freeze | |
POST /invoices/{id}/reverse | | Reverse an invoice
POST /domains/{name}/renew | |
POST /disputes/{id}/accept | |
POST /beneficiaries | |
POST /domains/{name}/transferOutAccept | |
PUT /branches/{name}/unprotect | |
POST /registrations/{id}/approve | |
POST /push | | Publish a notification
POST /campaigns/{id}/schedule | |
POST /pairs/{id}/failover | |
POST /settings/restore | |
POST /points/change | | 调整会员积分
POST /salary/go | | 发放工资
POST /team/end | | 团队管理-解散团队
POST /user/mute | | 禁言
POST /cards/{id}/reveal | |
POST /cards/code | | Change a card PIN
PUT /settings/allowed-ips | |
POST /tenants/{id}/suspend | |
PUT /topup/audit | |
GET /logs | | 清空日志
POST /disk/init | | 格式化磁盘
POST /rows | | Reads, edits, or deletes rows
POST /subscriptions/{id}/changePlan | |
POST /staff/{id}/status | | 停用
POST /bill/urge | | 催缴物业费
"""


def cases(risk, table):
    return [(risk, line) for line in table.strip().splitlines()]


def classed(key, **operation):
    return only_tool(catalog_of({key: operation}))


@pytest.mark.parametrize("risk, line", [*cases("read", READ), *cases("write", WRITE), *cases("dangerous", DANGEROUS)])
def test_risk_follows_meaning(risk, line):
    key, identifier, summary = (part.strip() for part in line.split("|"))
    tool = classed(key, operationId=identifier, summary=summary)
    assert tool.risk == risk, tool.risk_reason
    assert tool.approval.always == (risk == "dangerous")
    assert tool.scope.endswith(f".{risk}")


def test_the_reason_quotes_the_word_that_decided():
    assert classed("GET /auth.revoke").risk_reason == 'changes access ("revoke")'
    assert classed("POST /orders/search").risk_reason == 'only reads, in spite of POST ("search")'


def test_a_post_that_says_nothing_is_a_write_in_doubt():
    assert (classed("POST /frobnicator").risk, classed("POST /frobnicator").doubtful) == ("write", True)
    assert not classed("POST /tickets").doubtful


def test_a_post_that_names_no_change_and_asks_for_a_page_is_a_read_in_doubt():
    paged = json_body(pageNum={}, pageSize={})
    tool = classed("POST /order/page", requestBody=paged)
    assert (tool.risk, tool.doubtful) == ("read", True)
    assert classed("POST /order/save", requestBody=paged).risk == "write"
    assert classed("POST /order/page", requestBody=json_body(pageSize={})).risk == "write"


def test_a_warning_in_the_description_makes_a_change_dangerous():
    tool = classed("POST /books/{id}/seal", summary="Seal a book", description="This cannot be undone.")
    assert (tool.risk, tool.doubtful) == ("dangerous", True)


@pytest.mark.parametrize(
    "description, risk",
    [
        ("The card on file will be charged.", "dangerous"),
        ("A confirmation email will be sent to the guest.", "dangerous"),
        ("Unsaved work will be lost.", "dangerous"),
        ("Deletes the draft.", "dangerous"),
        ("Sends a prompt to the planner.", "write"),
        ("Computes the price of a stay.", "read"),
    ],
)
def test_the_description_speaks_when_the_summary_is_only_a_title(description, risk):
    assert classed("POST /stay", summary="Hotel stay", description=description).risk == risk


@pytest.mark.parametrize(
    "key, argument",
    [
        ("PUT /tasks/done", "ids"),
        ("PUT /me", "oldPassword"),
        ("POST /sessions", "password"),
        ("PUT /phones/{id}/action", "action"),
    ],
)
def test_an_argument_can_make_a_change_dangerous(key, argument):
    assert classed(key, requestBody=json_body(note={})).risk == "write"
    assert classed(key, requestBody=json_body(**{argument: {}})).risk == "dangerous"


def test_a_handler_named_for_a_view_is_a_write_when_it_takes_a_whole_form():
    form = json_body(name={}, phone={}, city={}, birthday={})
    assert classed("POST /guest/info", operationId="info", requestBody=json_body(id={})).risk == "read"
    assert classed("POST /guest/info", operationId="info", requestBody=form).risk == "write"


def test_a_secret_that_is_said_to_stay_hidden_is_a_read():
    assert classed("GET /secrets/{name}", description="Gets a secret without revealing its value.").risk == "read"


def test_a_user_update_that_can_set_a_password_is_dangerous():
    assert classed("PATCH /users/{id}", requestBody=json_body(name={})).risk == "write"
    assert classed("PATCH /users/{id}", requestBody=json_body(password={})).risk == "dangerous"


def test_a_risk_held_by_a_lock_stands_in_for_the_derived_one():
    held = {("shop", "POST /search"): KeptName("find", "lookup", "write")}
    tool = only_tool(catalog_of({"POST /search": {}}, held=held))
    assert (tool.name, tool.risk, tool.derived_risk, tool.scope) == ("find", "write", "write", "lookup.write")


def test_every_verb_of_a_rule_can_be_recognised():
    used = {verb for rule in (*rules.DANGEROUS, *rules.REVEALING) for verb in rule.verbs}
    used |= rules.READING | rules.NEUTRAL | rules.READING_UNDER_GET | rules.UNMISTAKABLE
    used |= rules.EDITING | rules.CHECKING | rules.QUALIFIERS
    assert used - english.VERBS - english.VERB_PAIRS - english.VERB_MODIFIERS == set()
